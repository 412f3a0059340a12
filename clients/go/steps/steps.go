// Package steps runs an operator's work as named steps, each only when something it depends on has changed.
//
//	s := steps.For(mgr.GetClient(), &api.Database{}, steps.Options{})
//	s.Step("seed", seed).On("spec.name", "spec.seedRows").NeverResync()
//	s.Step("roles", roles).On("spec.name", "spec.roles")
//	s.CleanUp("db.example.com/cleanup", sweep)
//	err := s.Builder(mgr).Complete(s)
//
// The sidecar decides which steps to run. This package calls it, and handles requeues, the finalizer,
// long operations and status.
package steps

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"kubectl-reconcile.dev/clients/go/sidecar"
)

// Options configures a [Reconciler]. The zero value suits an operator in a pod with the sidecar.
type Options struct {
	// Sidecar is a fake, or a client for another address than RECONCILE_SIDECAR_ADDRESS.
	Sidecar sidecar.Interface
	// AllowNoSidecar lets the operator work alone if Sidecar is nil and RECONCILE_SIDECAR_ADDRESS is not set.
	// Steps then run on every pass, or for a cause of their own if they never resync, and earlier specs
	// are not cleaned up. A sidecar that is down never causes this.
	AllowNoSidecar bool
	// SkipStatus leaves the conditions and the stamp to the operator. What steps set in status is still stored.
	SkipStatus bool
	// PollInterval is how soon a pending or waiting step is looked at again. The default is a second.
	PollInterval time.Duration
}

// Reconciler is a reconcile.Reconciler made of steps. Declare them all before the manager starts.
type Reconciler[T client.Object] struct {
	client    client.Client
	object    T
	options   Options
	steps     []*Step[T]
	ignore    []string
	finalizer string
	cleanUp   func(context.Context, T, []T) error
	poll      func(context.Context, T, string) (bool, error)
	// Those that Builder was given.
	predicates []predicate.Predicate
	// By uid: the resourceVersion that a copy needs, to have what steps have set in status.
	written sync.Map
	// Mistakes in the declaration. They fail the manager's start, and every pass.
	err error
}

// For starts the declaration of the steps for objects of this one's kind.
func For[T client.Object](c client.Client, object T, options Options) *Reconciler[T] {
	r := &Reconciler[T]{client: c, object: object, options: options}
	if options.Sidecar == nil && (!options.AllowNoSidecar || os.Getenv(sidecar.AddressVariable) != "") {
		r.options.Sidecar, r.err = sidecar.New(c.Scheme(), sidecar.Options{})
	}
	return r
}

// Step adds a step. Steps run in the order of declaration, and the first that does not return nil ends the pass.
// It may return an error to be retried, a reconcile.TerminalError, [Waiting] or [Pending].
// What it sets in the object's status is stored before it counts as done.
//
// A step must be safe to repeat, as the process can die before it reports. Its name is stored: a renamed
// step is a new one.
func (r *Reconciler[T]) Step(name string, run func(ctx context.Context, object T) error) *Step[T] {
	if name == "" || r.indexOf(name) >= 0 {
		r.err = errors.Join(r.err, fmt.Errorf("the step name %q is empty or used twice: give each step its own", name))
	}
	step := &Step[T]{declared: sidecar.Step{Name: name}, run: run, client: r.client}
	r.steps = append(r.steps, step)
	return step
}

// Ignore names fields whose edits need no work. An edit to a field that nothing names runs every step
// that allows a resync.
func (r *Reconciler[T]) Ignore(paths ...string) { r.ignore = append(r.ignore, paths...) }

// CleanUp keeps the finalizer on each object, and has the function remove what earlier specs made.
// It runs after the steps, and in place of them on deletion, when earlier also holds the object itself.
//
// Unless the object is being deleted, keep what it needs: an earlier spec may equal the current one.
// Delete only what you own: an earlier spec may have failed because its name was someone else's.
// The function returns what a step does.
func (r *Reconciler[T]) CleanUp(finalizer string, cleanUp func(ctx context.Context, object T, earlier []T) error) {
	if finalizer == "" || r.cleanUp != nil {
		r.err = errors.Join(r.err, errors.New("call CleanUp once, with a finalizer such as example.com/cleanup"))
	}
	r.finalizer, r.cleanUp = finalizer, cleanUp
}

// Poll tells whether an operation that was given to [Pending] still runs. While one does, even for a
// spec that has since been abandoned, no step and no clean-up starts.
// An operation that has failed or is unknown does not run: return false, and no error.
func (r *Reconciler[T]) Poll(running func(ctx context.Context, object T, operation string) (bool, error)) {
	r.poll = running
}

func (r *Reconciler[T]) indexOf(name string) int {
	return slices.IndexFunc(r.steps, func(step *Step[T]) bool { return step.declared.Name == name })
}

func (r *Reconciler[T]) check() error {
	if len(r.steps) == 0 {
		return errors.Join(r.err, errors.New("there are no steps: declare one with Step"))
	}
	return r.err
}

func clone[T client.Object](object T) T { return object.DeepCopyObject().(T) }
