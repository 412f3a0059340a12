package sidecar

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// prodCache has every object of one namespace, and refuses others as a manager's cache does.
type prodCache struct{ client.Reader }

func (prodCache) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	if key.Namespace != "prod" {
		return errors.New("unknown namespace for the cache")
	}
	object.SetNamespace(key.Namespace)
	object.SetName(key.Name)
	return nil
}

func start(t *testing.T, c *Client) (next func() string) {
	requests := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
	running, stop := context.WithCancel(ctx)
	t.Cleanup(requests.ShutDown)
	t.Cleanup(stop)
	source := c.Source(prodCache{}, web).(*changeSource)
	source.stallTimeout = 200 * time.Millisecond
	expect(t, source.Start(running, requests), nil)
	return func() string {
		request, _ := requests.Get()
		requests.Done(request)
		return request.String()
	}
}

func TestSourceReconnects(t *testing.T) {
	var connections atomic.Int32
	next := start(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		n := connections.Add(1)
		if n == 1 {
			answer(503, `{"error": {}}`)(w, r)
			return
		}
		fmt.Fprintf(w, "{\"heartbeat\":true}\n{\"namespace\":\"prod\",\"name\":%q}\n", r.FormValue("resource"))
		w.(http.Flusher).Flush()
		// The second connection ends, and later ones stall.
		if n > 2 {
			<-r.Context().Done()
		}
	}))
	for range 3 {
		expect(t, next(), "prod/Deployment.apps")
	}
}

func TestSourceDropsWhatTheCacheLacks(t *testing.T) {
	next := start(t, serve(t, answer(200, `{"namespace": "other", "name": "a", "reasons": ["edited"]}
		{"namespace": "prod", "name": "b", "reasons": ["edited"]}`)))
	expect(t, next(), "prod/b")
}
