package steps

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-reconcile.dev/clients/go/sidecar"
)

// Step is one part of the work. Its methods say when it runs.
type Step[T client.Object] struct {
	declared sidecar.Step
	run      func(context.Context, T) error
	client   client.Reader
	always   bool
	inputs   []input[T]
}

type input[T client.Object] struct {
	name    string
	version func(context.Context, T) (string, error)
	// Set by InputFrom.
	kind   client.Object
	nameOf func(T) string
}

// On runs the step when one of these fields changes. A path looks like spec.roles[*].name or
// metadata.labels["example.com/tier"].
func (s *Step[T]) On(paths ...string) *Step[T] {
	s.declared.On = append(s.declared.On, paths...)
	return s
}

// Version runs the step once for every object when it changes. Change it when a release changes what the step does.
func (s *Step[T]) Version(version string) *Step[T] {
	s.declared.Version = version
	return s
}

// Always runs the step on every pass, except while the object is stalled, paused or being deleted.
// It is for cheap work.
func (s *Step[T]) Always() *Step[T] {
	s.always = true
	return s
}

// ResyncAfter repeats the step this often, to repair drift. The default is the sidecar's, an hour.
func (s *Step[T]) ResyncAfter(period time.Duration) *Step[T] {
	s.declared.ResyncAfter = period.String()
	return s
}

// NeverResync keeps the step out of periodic resyncs, and out of triggers that do not name it.
func (s *Step[T]) NeverResync() *Step[T] {
	s.declared.ResyncAfter = sidecar.Never
	return s
}

// Input runs the step when the version of something outside the object changes. The version is stored,
// so it must not be secret. An error is the step's failure. Waking the controller is up to you.
func (s *Step[T]) Input(name string, version func(ctx context.Context, object T) (string, error)) *Step[T] {
	s.inputs = append(s.inputs, input[T]{name: name, version: version})
	return s
}

// InputFrom runs the step when another object in the same namespace changes, such as a Secret.
// [Reconciler.Builder] watches its kind. nameOf may return "" for none. If it is missing, the step fails.
func (s *Step[T]) InputFrom(name string, kind client.Object, nameOf func(object T) string) *Step[T] {
	version := func(ctx context.Context, object T) (string, error) {
		key := client.ObjectKey{Namespace: object.GetNamespace(), Name: nameOf(object)}
		if key.Name == "" {
			return "", nil
		}
		other := clone(kind)
		err := s.client.Get(ctx, key, other)
		return other.GetResourceVersion(), err
	}
	s.inputs = append(s.inputs, input[T]{name, version, kind, nameOf})
	return s
}

// unreadable stands for an input that cannot be read. It differs from the last version, so the step is planned.
const unreadable = "unreadable"

// withInputs returns the declaration for this object, and the errors of its inputs.
func (s *Step[T]) withInputs(ctx context.Context, object T) (declared sidecar.Step, failure error) {
	declared = s.declared
	declared.Inputs = map[string]string{}
	for _, input := range s.inputs {
		version, err := input.version(ctx, object)
		if err != nil {
			version, failure = unreadable, errors.Join(failure, fmt.Errorf("reading the input %s: %w", input.name, err))
		}
		declared.Inputs[input.name] = version
	}
	return declared, failure
}
