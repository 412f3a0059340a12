package steps

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"kubectl-reconcile.dev/clients/go/sidecar"
)

// work runs the steps and then the clean-up. It returns what the one that ended the pass returned.
// test/contract says what it must do.
func (p *pass[T]) work(ctx context.Context) error {
	p.checkpointFrom = time.Now()
	for index, step := range p.steps {
		name := step.declared.Name
		_, owed := p.owed[name]
		isHeld := slices.ContainsFunc(p.held, func(held sidecar.HeldStep) bool { return held.Name == name })
		if p.plan.Action == sidecar.Delete || isHeld || !owed && !step.always {
			continue
		}
		if err := p.awaitOperations(ctx); err != nil {
			return err
		}
		stop, err := p.checkpointSoon(ctx)
		if err != nil {
			return err
		}
		p.step = name
		err = p.runStep(ctx, index)
		stop()
		if err != nil {
			return err
		}
		p.step = ""
		// An Always step answers only a plan that was made before it started.
		if owed {
			delete(p.owed, name)
			p.done, p.unreported = append(p.done, name), true
		}
		// With no sidecar, a checkpoint while a step runs would make that step's own update of the object fail.
		if step.declared.ResyncAfter == sidecar.Never || p.standalone != nil {
			p.checkpointFrom = time.Time{}
		}
	}
	// A step has asked to redo an earlier one.
	var again []string
	for _, step := range p.declared {
		if _, owed := p.owed[step.Name]; owed {
			again = append(again, step.Name)
		}
	}
	if len(again) > 0 {
		return Waiting(strings.Join(again, ", ") + " must run again")
	}
	return p.runCleanUp(ctx)
}

func (p *pass[T]) runStep(ctx context.Context, index int) error {
	step, name := p.steps[index], p.step
	if unread := p.unread[name]; unread != nil {
		return unread
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	logger := log.FromContext(ctx).WithValues("step", name)
	ctx = log.IntoContext(ctx, logger)
	if p.owed[name].Check && step.doneIf != nil {
		var done bool
		err := p.call(ctx, func() (err error) {
			done, err = step.doneIf(ctx, p.stored.current)
			return err
		})
		if done || err != nil {
			return err
		}
		// From here on the step may have run in part, which a check could take for done.
		if err := p.redo(ctx, name); err != nil {
			return err
		}
	}
	if p.standalone != nil {
		if err := p.standalone.aboutToRun(ctx, name); err != nil {
			return err
		}
	}
	planned, owed := p.owed[name]
	planned.Name = name
	if owed {
		logger.Info("Running step", "reasons", planned.Reasons)
	}
	redo := func(ctx context.Context, names []string) error {
		if len(names) == 0 {
			for _, later := range p.declared[index+1:] {
				names = append(names, later.Name)
			}
		}
		return p.redo(ctx, names...)
	}
	ctx = context.WithValue(ctx, runningKey{}, runningStep{planned, redo})
	return p.call(ctx, func() error { return step.run(ctx, p.stored.current) })
}

// call runs the author's code, and stores what it set in status however it ends. No later pass would set that again.
func (p *pass[T]) call(ctx context.Context, run func() error) error {
	err := recovering(ctx, run)
	unstored := p.stored.storeResults(ctx)
	var waiting *pending
	switch {
	case err != nil && !errors.As(err, &waiting):
		// A step that was interrupted may not have seen how its operation ended.
		p.operationFailed = p.operation() != "" && ctx.Err() == nil
		if unstored != nil {
			log.FromContext(ctx).Error(unstored, "Cannot store the status that a failed step set")
		}
	case unstored != nil:
		return unstored
	case waiting != nil && waiting.operation != "" && p.poll == nil:
		return fmt.Errorf("nothing can tell when the operation %s ends: declare a poll", waiting.operation)
	}
	return err
}

// operation is the one that the step, or else the clean-up, started in an earlier pass.
func (p *pass[T]) operation() string {
	if p.step == "" {
		return p.plan.Progress
	}
	return p.owed[p.step].Progress
}

// awaitOperations returns a pending error while a stored operation runs, as it could undo what comes next.
func (p *pass[T]) awaitOperations(ctx context.Context) error {
	// With no Poll, any operation is from a release that had one, and there is no way to ask about it.
	if p.awaited || p.poll == nil {
		return nil
	}
	var operations []sidecar.PlannedStep
	for _, attempt := range p.plan.Unfinished {
		operations = append(operations, sidecar.PlannedStep{Progress: attempt.Progress})
		for _, abandoned := range attempt.Steps {
			operations = append(operations, sidecar.PlannedStep{Progress: abandoned.Progress})
		}
	}
	for _, step := range slices.Concat(operations, []sidecar.PlannedStep{{Progress: p.plan.Progress}}, p.plan.Steps) {
		if step.Progress == "" {
			continue
		}
		if running, err := p.poll(ctx, p.stored.current, step.Progress); err != nil {
			return err
		} else if running {
			p.step = step.Name
			return &pending{operation: step.Progress, stored: true}
		}
	}
	p.awaited = true
	return nil
}

// reportOf turns how the work ended into a report.
func (p *pass[T]) reportOf(err error) sidecar.Report {
	if err == nil {
		return sidecar.Report{Outcome: sidecar.OutcomeSucceeded, Uncleaned: p.uncleaned}
	}
	// The report says in a field that the error is terminal.
	message := fmt.Sprintf("%.8000s", strings.Replace(err.Error(), "terminal error: ", "", 1))
	report := sidecar.Report{Outcome: sidecar.OutcomePending, Step: p.step, Message: message}
	var waiting *pending
	switch {
	case !errors.As(err, &waiting):
		report.Outcome, report.Terminal = sidecar.OutcomeFailed, isTerminal(err)
		if p.operationFailed {
			return report.WithProgress("")
		}
	case waiting.operation == "":
		// Waiting forgets the stored operation, and the step would then start another.
		report.Waiting = p.operation() == ""
	case !waiting.stored:
		return report.WithProgress(waiting.operation)
	}
	return report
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
