package steps

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-reconcile.dev/clients/go/sidecar"
)

// A report or a status write outlives the manager's stop by this much, well within a pod's default 30 s to terminate.
const reportTimeout = 10 * time.Second

// planner is the sidecar, or what stands in for it.
type planner interface {
	Begin(context.Context, client.Object, ...sidecar.BeginOption) (*sidecar.Plan, error)
	Finish(context.Context, *sidecar.Plan, sidecar.Report) (sidecar.Reply, error)
}

// pass is one reconcile of one object. This file has its calls to the sidecar, and work.go runs its steps.
type pass[T client.Object] struct {
	*Reconciler[T]
	planner planner
	// Nil with a sidecar.
	standalone *standalone
	stored     *stored[T]
	// The plan is for this copy, which no step can change.
	original T
	declared []sidecar.Step
	// By step.
	unread map[string]*unreadInput

	plan *sidecar.Plan
	// The planned steps that have not been done in this pass.
	owed map[string]sidecar.PlannedStep
	held []sidecar.HeldStep
	done []string
	// Whether every stored operation is known to have ended.
	awaited bool
	// The step that the pass has come to.
	step string
	// Whether that step, or the clean-up, has failed after its operation ended. Its next run must start another.
	operationFailed bool
	// The ids of the earlier specs that cannot be read.
	uncleaned []string

	// Held for a report while a step runs, as a checkpoint that overtook a redo would mark those steps as done again.
	reporting sync.Mutex
	// Whether a step has been done since the last report.
	unreported bool
	// When the work began, or the last checkpoint between two steps was due.
	checkpointFrom time.Time
}

func (r *Reconciler[T]) newPass(ctx context.Context, object T) *pass[T] {
	p := &pass[T]{Reconciler: r, planner: r.options.Sidecar, original: clone(object), unread: map[string]*unreadInput{}}
	p.stored = &stored[T]{client: r.client, kind: r.object, current: object, live: p.original, baseline: statusOf(object)}
	if r.options.Sidecar == nil {
		hasStatus := len(mergePatch(statusOf(r.object), p.stored.baseline)) > 0
		p.standalone = &standalone{patchMetadata: p.stored.patchMetadata, hasStatus: hasStatus}
		p.planner = p.standalone
	}
	for _, step := range r.steps {
		declared := step.declared
		// A Secret is often deleted together with the object.
		if object.GetDeletionTimestamp() == nil {
			declared, p.unread[declared.Name] = step.withInputs(ctx, object)
		}
		p.declared = append(p.declared, declared)
	}
	return p
}

func (p *pass[T]) begin(ctx context.Context, redo ...string) error {
	plan, err := p.planner.Begin(ctx, p.original, func(request *sidecar.BeginRequest) {
		request.Steps, request.Ignore, request.Redo = p.declared, p.ignore, redo
	})
	if err != nil {
		return err
	}
	if plan.Action == sidecar.Stale || len(redo) > 0 && (!plan.HasWork() || plan.Action == sidecar.Delete) {
		return errStale
	}
	actions := []sidecar.Action{sidecar.None, sidecar.Delete, sidecar.Stalled, sidecar.Paused}
	if !plan.HasWork() && !slices.Contains(actions, plan.Action) {
		return fmt.Errorf("the sidecar's action %q is unknown: upgrade the steps library", plan.Action)
	}
	p.plan, p.owed, p.done, p.awaited = plan, map[string]sidecar.PlannedStep{}, nil, false
	p.held = slices.Clone(plan.Held)
	for _, step := range plan.Steps {
		if plan.Action != sidecar.Delete {
			p.owed[step.Name] = step
		}
	}
	return nil
}

// finish also works while the manager stops, so that the next pod repeats no step that is done.
func (p *pass[T]) finish(ctx context.Context, report sidecar.Report) (sidecar.Reply, error) {
	if !p.plan.HasWork() {
		return sidecar.Reply{}, nil
	}
	if report.Outcome != sidecar.OutcomeSucceeded {
		report.Done = slices.Clone(p.done)
	}
	detached, cancel := outlasting(ctx)
	defer cancel()
	reply, err := p.planner.Finish(detached, p.plan, report)
	if err == nil {
		p.unreported = false
	}
	return reply, err
}

// redo returns only when it is stored that these steps must run.
func (p *pass[T]) redo(ctx context.Context, names ...string) error {
	for _, name := range names {
		if p.indexOf(name) < 0 {
			return fmt.Errorf("cannot redo %q: there is no such step", name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	p.reporting.Lock()
	defer p.reporting.Unlock()
	if !p.plan.HasWork() {
		return p.begin(ctx, names...)
	}
	// Owed before the call, which may take effect although it fails.
	p.done = slices.DeleteFunc(p.done, func(name string) bool { return slices.Contains(names, name) })
	p.held = slices.DeleteFunc(p.held, func(held sidecar.HeldStep) bool { return slices.Contains(names, held.Name) })
	for _, name := range names {
		// An operation or a check from before is of no use now: it was for what has been found gone.
		planned := p.owed[name]
		planned.Name, planned.Progress, planned.Check = name, "", false
		if !slices.Contains(planned.Reasons, "unfinished") {
			planned.Reasons = append(slices.Clip(planned.Reasons), "unfinished")
		}
		p.owed[name] = planned
	}
	_, err := p.finish(ctx, sidecar.Report{Outcome: sidecar.OutcomePending, Redo: names})
	return err
}

// outlasting gives a context that ends only a while after this one does.
func outlasting(ctx context.Context) (context.Context, context.CancelFunc) {
	detached, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(reportTimeout, cancel) })
	return detached, func() { stop(); cancel() }
}
