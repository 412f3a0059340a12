package steps

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"kubectl-reconcile.dev/clients/go/sidecar"
)

// work runs the steps and then the clean-up. The error goes with a report of failure.
func (p *pass[T]) work(ctx context.Context) (sidecar.Report, error) {
	p.checkpointFrom = time.Now()
	for index, step := range p.steps {
		name := step.declared.Name
		_, owed := p.owed[name]
		if p.plan.Action == sidecar.Delete || !owed && !step.always {
			continue
		}
		if owed {
			if err := p.awaitOperations(ctx); err != nil {
				return reportOf(name, err, false)
			}
		}
		stop, err := p.checkpointSoon(ctx)
		if err != nil {
			return reportOf("", err, false)
		}
		err = p.runStep(ctx, index)
		stop()
		if err != nil {
			return p.stepEnded(ctx, name, err)
		}
		// An Always step counts only if it was planned before it started.
		if owed {
			delete(p.owed, name)
			p.done, p.unreported = append(p.done, name), true
		}
	}
	// A step has asked to redo an earlier one.
	if len(p.owed) > 0 {
		return reportOf("", Pending(""), false)
	}
	if !p.plan.HasWork() {
		return sidecar.Succeeded(), nil
	}
	if err := p.awaitOperations(ctx); err != nil {
		return reportOf("", err, false)
	}
	if len(p.plan.Views()) > 0 {
		stop, err := p.checkpointSoon(ctx)
		if err != nil {
			return reportOf("", err, false)
		}
		defer stop()
	}
	err := p.checkPending(p.runCleanUp(ctx))
	// Nobody can edit their way out of a deletion, so it is always retried.
	if p.plan.Action == sidecar.Delete && isTerminal(err) {
		err = errors.New(err.Error())
	}
	return reportOf("", err, p.plan.Progress != "")
}

func (p *pass[T]) runStep(ctx context.Context, index int) error {
	name := p.steps[index].declared.Name
	if err := errors.Join(p.inputErrors[name], ctx.Err()); err != nil {
		return &notStarted{err}
	}
	planned := p.owed[name]
	planned.Name = name
	redo := func(ctx context.Context, names []string) error {
		if len(names) == 0 {
			for _, later := range p.declared[index+1:] {
				names = append(names, later.Name)
			}
		}
		return p.redo(ctx, names...)
	}
	logger := log.FromContext(ctx).WithValues("step", name)
	if _, owed := p.owed[name]; owed {
		logger.Info("Running step", "reasons", planned.Reasons)
	}
	ctx = context.WithValue(log.IntoContext(ctx, logger), runningKey{}, runningStep{planned, redo})
	return p.checkPending(recovering(ctx, func() error { return p.steps[index].run(ctx, p.current) }))
}

// stepEnded reports a step that failed or is pending.
func (p *pass[T]) stepEnded(ctx context.Context, name string, err error) (sidecar.Report, error) {
	planned, owed := p.owed[name]
	// The sidecar keeps the failure or operation of an Always step only once that step is planned.
	if !owed && !errors.Is(err, errStale) {
		if redoErr := p.redo(ctx, name); redoErr != nil {
			err = fmt.Errorf("%w, after: %v", redoErr, err)
		}
	}
	var skipped *notStarted
	return reportOf(name, err, planned.Progress != "" && !errors.As(err, &skipped) && ctx.Err() == nil)
}

// notStarted is the failure of a step that was not called, and so has not seen how its operation ended.
type notStarted struct{ error }

func (e *notStarted) Unwrap() error { return e.error }

// awaitOperations returns a pending error while a stored operation runs, as it could undo what comes next.
func (p *pass[T]) awaitOperations(ctx context.Context) error {
	// With no Poll, any operation is from a release that had one, and there is no way to ask about it.
	if p.awaited || p.poll == nil {
		return nil
	}
	stored := append([]sidecar.PlannedStep{{Progress: p.plan.Progress}}, p.plan.Steps...)
	for _, attempt := range p.plan.Unfinished {
		stored = append(append(stored, sidecar.PlannedStep{Progress: attempt.Progress}), attempt.Steps...)
	}
	for _, step := range stored {
		if step.Progress == "" {
			continue
		}
		if running, err := p.poll(ctx, p.current, step.Progress); err != nil {
			return fmt.Errorf("polling the operation %s: %w", step.Progress, err)
		} else if running {
			return &pending{operation: step.Progress, stored: true}
		}
	}
	p.awaited = true
	return nil
}

func (p *pass[T]) checkPending(err error) error {
	var waiting *pending
	if errors.As(err, &waiting) && waiting.operation != "" && p.poll == nil {
		return fmt.Errorf("nothing can tell when the operation %s ends: declare Poll", waiting.operation)
	}
	return err
}

func (p *pass[T]) runCleanUp(ctx context.Context) error {
	if p.cleanUp == nil {
		return nil
	}
	var earlier []T
	for _, view := range p.plan.Views() {
		object := clone(p.object)
		// No retry or edit would cure these errors, so they must not hold up the object.
		err := view.Into(object)
		if errors.Is(err, sidecar.ErrOtherVersion) {
			log.FromContext(ctx).Error(err, "Cleaning up after an earlier spec with only the fields that fit")
			err = (&sidecar.View{Raw: view.Raw}).Into(object)
		}
		if err != nil {
			log.FromContext(ctx).Error(err, "Not cleaning up after an earlier spec")
			continue
		}
		object.SetNamespace(p.original.GetNamespace())
		object.SetName(p.original.GetName())
		object.SetUID(p.original.GetUID())
		if !slices.ContainsFunc(earlier, func(other T) bool { return reflect.DeepEqual(other, object) }) {
			earlier = append(earlier, object)
		}
	}
	if p.plan.Action == sidecar.Delete {
		earlier = append(earlier, clone(p.original))
	}
	if len(earlier) == 0 {
		return nil
	}
	ctx = context.WithValue(ctx, runningKey{}, runningStep{planned: sidecar.PlannedStep{Progress: p.plan.Progress}})
	if err := recovering(ctx, func() error { return p.cleanUp(ctx, p.current, earlier) }); err != nil {
		return fmt.Errorf("cleaning up: %w", err)
	}
	return nil
}

// reportOf turns what a step returned into a report. hadOperation says that the step has seen its operation end.
func reportOf(step string, err error, hadOperation bool) (sidecar.Report, error) {
	if err == nil {
		return sidecar.Succeeded(), nil
	}
	report := sidecar.Failed(err)
	report.Step, report.Terminal = step, isTerminal(err)
	// The report says that in a field. The limit is well below that of a condition's message.
	report.Message = fmt.Sprintf("%.1000s", strings.Replace(report.Message, "terminal error: ", "", 1))
	if hadOperation {
		report = report.WithProgress("")
	}
	var waiting *pending
	if errors.As(err, &waiting) {
		report.Outcome, report.Terminal = sidecar.OutcomePending, false
		if !waiting.stored && waiting.operation != "" {
			report = report.WithProgress(waiting.operation)
		}
		return report, nil
	}
	if step != "" {
		err = fmt.Errorf("step %s: %w", step, err)
	}
	return report, err
}

func isTerminal(err error) bool { return errors.Is(err, reconcile.TerminalError(nil)) }

// recovering turns a panic into a failure, so that the steps before it are still reported as done.
func recovering(ctx context.Context, run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
			log.FromContext(ctx).Error(err, "Observed a panic", "stacktrace", string(debug.Stack()))
		}
	}()
	return run()
}
