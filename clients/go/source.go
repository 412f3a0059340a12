package sidecar

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

const (
	// Three missed heartbeats.
	stallTimeout      = 35 * time.Second
	maxReconnectDelay = 5 * time.Second
)

var errStalled = errors.New("its heartbeat stopped")

// Source enqueues each object of this one's kind that needs a look. Pass it to WatchesRawSource.
//
// It logs failures and reconnects until the controller stops, and never holds up its start. Every
// connection begins by announcing every object, so a gap between two loses nothing.
func (c *Client) Source(object client.Object) source.Source {
	return &changeSource{client: c, object: object, stallTimeout: stallTimeout}
}

type changeSource struct {
	client       *Client
	object       client.Object
	stallTimeout time.Duration
}

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

func (s *changeSource) String() string { return "sidecar at " + s.client.endpoint.address }

func (s *changeSource) Start(ctx context.Context, queue queue) error {
	kind, err := apiutil.GVKForObject(s.object, s.client.scheme)
	if err != nil {
		return err
	}
	go s.follow(ctx, "/v1/changes?"+url.Values{"resource": {kind.GroupKind().String()}}.Encode(), queue)
	return nil
}

func (s *changeSource) follow(ctx context.Context, path string, queue queue) {
	for delay := s.client.endpoint.retryDelay; ; delay = min(2*delay, maxReconnectDelay) {
		started := time.Now()
		err := s.readOnce(ctx, path, queue)
		if ctx.Err() != nil {
			return
		}
		log.FromContext(ctx).Error(err, "Lost the sidecar's change stream; reconnecting")
		if time.Since(started) > maxReconnectDelay {
			delay = s.client.endpoint.retryDelay
		}
		if !sleep(ctx, delay) {
			return
		}
	}
}

func (s *changeSource) readOnce(ctx context.Context, path string, queue queue) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(s.stallTimeout, func() { cancel(errStalled) })
	defer stall.Stop()
	body, err := s.client.endpoint.open(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	for lines := json.NewDecoder(body); ; stall.Reset(s.stallTimeout) {
		var key types.NamespacedName
		if err := lines.Decode(&key); err != nil {
			return s.client.endpoint.unreachable(err)
		}
		// A heartbeat has no name.
		if key.Name != "" {
			queue.Add(reconcile.Request{NamespacedName: key})
		}
	}
}
