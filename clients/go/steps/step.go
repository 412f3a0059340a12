package steps

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-reconcile.dev/clients/go/sidecar"
)

// Step is one part of the work. Its methods say when it runs.
type Step[T client.Object] struct {
	declared sidecar.Step
	run      func(context.Context, T) error
	doneIf   func(context.Context, T) (bool, error)
	client   client.Reader
	always   bool
	inputs   []input[T]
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

// Always runs the step on every pass, except while the object is stalled, paused or being deleted,
// the step is held, or an operation runs. It is for cheap work.
func (s *Step[T]) Always() *Step[T] {
	s.always = true
	return s
}

// ResyncAfter repeats the step this often, to repair drift. The default is the sidecar's, an hour.
func (s *Step[T]) ResyncAfter(period time.Duration) *Step[T] {
	s.declared.ResyncAfter = period.String()
	return s
}

// NeverResync is for work that must not be repeated. The step runs only for a cause of its own, and is held
// when that is in doubt. No resync runs it, nor a trigger that does not name it.
func (s *Step[T]) NeverResync() *Step[T] {
	s.declared.ResyncAfter = sidecar.Never
	return s
}

// DoneIf answers a doubt in code, such as by looking whether a table has rows. It is also asked before a step that
// a release adds. True counts the step as done, false runs it, and an error is retried.
//
// It is not asked after a crash: a step that was begun and not reported as done runs again, as it may be half done.
// If that would do harm, have the step itself look first, or do its work in one transaction.
func (s *Step[T]) DoneIf(check func(ctx context.Context, object T) (bool, error)) *Step[T] {
	s.doneIf, s.declared.DoneIf = check, check != nil
	return s
}

// Disruptive marks a step that users feel, such as a restart. It starts only within the object's window,
// if that has one.
func (s *Step[T]) Disruptive() *Step[T] {
	s.declared.Disruptive = true
	return s
}

// Input runs the step when the version of something outside the object changes. The version is stored,
// so it must not be secret. An error is the step's failure. Waking the controller is up to you.
func (s *Step[T]) Input(name string, version func(ctx context.Context, object T) (string, error)) *Step[T] {
	read := func(ctx context.Context, object T) (value, former string, err error) {
		value, err = version(ctx, object)
		return value, "", err
	}
	s.inputs = append(s.inputs, input[T]{name: name, read: read})
	return s
}

// InputFrom runs the step when the content of another object in the same namespace changes, such as a Secret's data,
// or that object is replaced. Its metadata does not count, and no content is stored.
// [Reconciler.Builder] watches its kind. nameOf may return "" for none. If it is missing, the step fails.
func (s *Step[T]) InputFrom(name string, kind client.Object, nameOf func(object T) string) *Step[T] {
	read := func(ctx context.Context, object T) (value, former string, err error) {
		key, other := client.ObjectKey{Namespace: object.GetNamespace(), Name: nameOf(object)}, clone(kind)
		if key.Name == "" {
			return "", "", nil
		}
		if err := s.client.Get(ctx, key, other); err != nil {
			return "", "", err
		}
		value, err = contentOf(other)
		return value, other.GetResourceVersion(), err
	}
	s.inputs = append(s.inputs, input[T]{name, read, kind, nameOf})
	return s
}
