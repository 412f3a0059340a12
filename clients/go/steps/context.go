package steps

import (
	"cmp"
	"context"
	"errors"

	"kubectl-reconcile.dev/clients/go/sidecar"
)

// Pending is what a step returns when it has started an operation that outlasts the pass. The id is stored,
// and [Reconciler.Poll] is asked about it. When it has ended, the step runs again, with the id in the
// Progress of [Current], to check the result.
// An edit or a deletion waits for the operation too. An empty id is [Waiting] with no reason.
func Pending(operation string) error { return &pending{operation: operation} }

// Waiting is what a step returns while something else is not ready, such as its pods. The step runs again shortly,
// and the reason is shown as Progressing. An edit or a deletion does not wait for it.
func Waiting(reason string) error { return &pending{reason: reason} }

type pending struct {
	operation, reason string
	// The operation is stored already, and may belong to another step or attempt.
	stored bool
}

func (p *pending) Error() string {
	if p.operation == "" {
		return cmp.Or(p.reason, "waiting")
	}
	return "waiting for the operation " + p.operation
}

// Current says why the step that has this context runs, and which operation it had started.
func Current(ctx context.Context) sidecar.PlannedStep {
	running, _ := ctx.Value(runningKey{}).(runningStep)
	return running.planned
}

// Redo makes steps run again although nothing they depend on has changed. With no names, it means all
// the later steps. A step that finds its resource gone calls it first, and only then creates the resource,
// so that a crash in between loses nothing. Return its error.
func Redo(ctx context.Context, names ...string) error {
	running, ok := ctx.Value(runningKey{}).(runningStep)
	if !ok || running.redo == nil {
		return errors.New("steps.Redo needs the context that a step was given")
	}
	return running.redo(ctx, names)
}

type runningKey struct{}

type runningStep struct {
	planned sidecar.PlannedStep
	redo    func(context.Context, []string) error
}
