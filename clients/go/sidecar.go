// Package sidecar is a controller-runtime operator's client for reconcile-sidecar.
//
// A reconciler calls [Client.Begin] to learn what changed since it last succeeded, does the work, and
// reports the outcome with [Client.Finish]. [Client.Source] wakes the controller for what a generation
// misses: tracked annotations, triggers and due times.
package sidecar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// DefaultAddress is where the sidecar listens unless told otherwise.
const DefaultAddress = "127.0.0.1:9876"

// Options configures a [Client].
type Options struct {
	// Address is HOST:PORT or unix:PATH. It defaults to RECONCILE_SIDECAR_ADDRESS, then to DefaultAddress.
	Address string
}

// Client talks to one sidecar, and is safe for concurrent use.
// Calls retry an outage for a few seconds, and then fail.
type Client struct {
	scheme   *runtime.Scheme
	endpoint *endpoint
}

// New makes a client without connecting. The scheme, usually the manager's, names the kind of typed
// objects, whose TypeMeta is often empty.
func New(scheme *runtime.Scheme, options Options) (*Client, error) {
	if scheme == nil {
		return nil, errors.New("sidecar.New needs a scheme: pass mgr.GetScheme()")
	}
	endpoint, err := newEndpoint(cmp.Or(options.Address, os.Getenv("RECONCILE_SIDECAR_ADDRESS"), DefaultAddress))
	if err != nil {
		return nil, err
	}
	return &Client{scheme: scheme, endpoint: endpoint}, nil
}

// BeginOption adds to a [Client.Begin] request.
type BeginOption func(*beginRequest)

// WithInput names an opaque, non-secret version of something else that matters, such as a Secret's
// resourceVersion. When it changes, the plan is an [Update].
func WithInput(name, version string) BeginOption {
	return func(request *beginRequest) { request.Inputs[name] = version }
}

type beginRequest struct {
	Object metav1.PartialObjectMetadata `json:"object"`
	Inputs map[string]string            `json:"inputs,omitempty"`
}

// Begin returns the plan for this copy of the object, of which only the metadata is sent.
// On an error, fail the reconcile: work done without a plan is work that no later plan knows of.
func (c *Client) Begin(ctx context.Context, object client.Object, options ...BeginOption) (*Plan, error) {
	kind, err := apiutil.GVKForObject(object, c.scheme)
	if err != nil {
		return nil, err
	}
	request := beginRequest{Inputs: map[string]string{}}
	request.Object.SetGroupVersionKind(kind)
	request.Object.ObjectMeta = metav1.ObjectMeta{
		Name:              object.GetName(),
		Namespace:         object.GetNamespace(),
		UID:               object.GetUID(),
		Generation:        object.GetGeneration(),
		ResourceVersion:   object.GetResourceVersion(),
		DeletionTimestamp: object.GetDeletionTimestamp(),
		Labels:            object.GetLabels(),
		Annotations:       object.GetAnnotations(),
	}
	for _, option := range options {
		option(&request)
	}
	plan := &Plan{}
	if err := c.endpoint.post(ctx, "/v1/begin", request, plan); err != nil {
		return nil, fmt.Errorf("beginning %s %s: %w", kind.Kind, client.ObjectKeyFromObject(object), err)
	}
	plan.bind(c.scheme)
	return plan, nil
}

// Finish reports how the plan's work ended. Repeating it is harmless.
// If [IsSuperseded] holds for the error, later work has replaced the attempt: requeue.
func (c *Client) Finish(ctx context.Context, plan *Plan, report Report) (Reply, error) {
	if !plan.HasWork() {
		return Reply{}, fmt.Errorf("this %q plan has no attempt to finish: check HasWork first", plan.Action)
	}
	request := struct {
		Attempt string `json:"attempt"`
		Report
	}{plan.Attempt, report}
	var reply Reply
	if err := c.endpoint.post(ctx, "/v1/finish", request, &reply); err != nil {
		return Reply{}, fmt.Errorf("reporting that the attempt is %s: %w", report.Outcome, err)
	}
	return reply, nil
}
