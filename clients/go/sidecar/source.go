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
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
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

// Source enqueues each object of this one's kind that the sidecar announces, if the cache has it.
// Pass it to WatchesRawSource, with mgr.GetCache().
//
// It logs failures and reconnects until the controller stops, and never holds up its start. Every
// connection begins by announcing every object, so a gap between two loses nothing.
func (c *Client) Source(cache client.Reader, object client.Object) source.Source {
	return &changeSource{client: c, cache: cache, object: object, stallTimeout: stallTimeout}
}

type changeSource struct {
	client       *Client
	cache        client.Reader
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
	body, err := s.client.endpoint.open(ctx, http.MethodGet, path, nil, false)
	if err != nil {
		return err
	}
	defer body.Close()
	for lines := json.NewDecoder(body); ; stall.Reset(s.stallTimeout) {
		var line announcement
		if err := lines.Decode(&line); err != nil {
			return s.client.endpoint.unreachable(err)
		}
		// A heartbeat has no name.
		if line.Name != "" {
			s.enqueue(ctx, line, queue)
		}
	}
}

type announcement struct {
	Namespace, Name string
	Reasons         []string
}

func (s *changeSource) enqueue(ctx context.Context, line announcement, queue queue) {
	key := types.NamespacedName{Namespace: line.Namespace, Name: line.Name}
	object := s.object.DeepCopyObject().(client.Object)
	// The sidecar may watch more namespaces than the manager. If the cache only lags, the object's
	// arrival there enqueues it.
	err := s.cache.Get(ctx, key, object)
	var noInformer *cache.ErrResourceNotCached
	switch {
	case err != nil && !errors.As(err, &noInformer):
	case err == nil && len(line.Reasons) == 0:
		// As an informer's resync, which a priority queue puts behind real work. This way needs no
		// import of that queue, which older versions of controller-runtime lack.
		(&handler.EnqueueRequestForObject{}).Update(ctx, event.UpdateEvent{ObjectOld: object, ObjectNew: object}, queue)
	default:
		queue.Add(reconcile.Request{NamespacedName: key})
	}
}
