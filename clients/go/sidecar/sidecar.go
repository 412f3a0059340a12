// Package sidecar is a controller-runtime operator's client for reconcile-sidecar. Most operators use
// package steps instead, which makes these calls for them.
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
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// DefaultAddress is where the sidecar listens unless told otherwise.
const DefaultAddress = "127.0.0.1:9876"

// AddressVariable is the environment variable that "kubectl reconcile inject" sets in the operator's container.
const AddressVariable = "RECONCILE_SIDECAR_ADDRESS"

// Interface is what a [Client] and the fake have in common.
type Interface interface {
	Begin(ctx context.Context, object client.Object, options ...BeginOption) (*Plan, error)
	Finish(ctx context.Context, plan *Plan, report Report) (Reply, error)
	Source(cache client.Reader, object client.Object) source.Source
}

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
	endpoint, err := newEndpoint(cmp.Or(options.Address, os.Getenv(AddressVariable), DefaultAddress))
	if err != nil {
		return nil, err
	}
	return &Client{scheme: scheme, endpoint: endpoint}, nil
}

// BeginOption adds to a [Client.Begin] request.
type BeginOption func(*BeginRequest)

// WithInput names an opaque, non-secret version of something else that matters, such as a Secret's
// resourceVersion. When it changes, the plan is an [Update].
func WithInput(name, version string) BeginOption {
	return func(request *BeginRequest) { request.Inputs[name] = version }
}

// BeginRequest is what [Client.Begin] sends.
type BeginRequest struct {
	Object reference         `json:"object"`
	Inputs map[string]string `json:"inputs,omitempty"`
	Steps  []Step            `json:"steps,omitempty"`
	// Ignore, with steps, lists paths whose edits need no work.
	Ignore []string `json:"ignore,omitempty"`
	// Redo lists steps that must run again.
	Redo []string `json:"redo,omitempty"`
}

// reference is not an ObjectMeta, whose older versions encode a null creationTimestamp.
type reference struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metadata `json:"metadata"`
}

type metadata struct {
	Name              string            `json:"name"`
	Namespace         string            `json:"namespace,omitempty"`
	UID               types.UID         `json:"uid,omitempty"`
	Generation        int64             `json:"generation,omitempty"`
	ResourceVersion   string            `json:"resourceVersion,omitempty"`
	DeletionTimestamp *metav1.Time      `json:"deletionTimestamp,omitempty"`
	Labels            map[string]string `json:"labels,omitempty"`
	Annotations       map[string]string `json:"annotations,omitempty"`
}

// Step declares one step of the caller's work, and what it depends on.
type Step struct {
	Name    string            `json:"name"`
	On      []string          `json:"on,omitempty"`
	Inputs  map[string]string `json:"inputs,omitempty"`
	Version string            `json:"version,omitempty"`
	// ResyncAfter is a duration, or [Never].
	ResyncAfter string `json:"resyncAfter,omitempty"`
	// FormerInputs are what an earlier release would send now. A step that was done with those has no new input.
	FormerInputs map[string]string `json:"formerInputs,omitempty"`
	// Disruptive steps start only within the object's window.
	Disruptive bool `json:"disruptive,omitempty"`
	// DoneIf says that the caller can check whether the step is done.
	DoneIf bool `json:"doneIf,omitempty"`
}

// Never is the ResyncAfter of a step that runs only when something it depends on changes.
const Never = "never"

// Begin returns the plan for this copy of the object, of which only the metadata is sent.
// On an error, fail the reconcile: work done without a plan is work that no later plan knows of.
func (c *Client) Begin(ctx context.Context, object client.Object, options ...BeginOption) (*Plan, error) {
	kind, err := apiutil.GVKForObject(object, c.scheme)
	if err != nil {
		return nil, err
	}
	request := BeginRequest{Inputs: map[string]string{}}
	request.Object.SetGroupVersionKind(kind)
	request.Object.Metadata = metadata{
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
	if err := c.endpoint.post(ctx, "/v1/begin", request, plan, len(request.Steps) > 0); err != nil {
		return nil, fmt.Errorf("beginning %s %s: %w", kind.Kind, client.ObjectKeyFromObject(object), err)
	}
	plan.bindViews(ctx, c.scheme, object)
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
	if err := c.endpoint.post(ctx, "/v1/finish", request, &reply, false); err != nil {
		return Reply{}, fmt.Errorf("reporting that the attempt is %s: %w", report.Outcome, err)
	}
	return reply, nil
}
