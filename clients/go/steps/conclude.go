package steps

import (
	"cmp"
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"kubectl-reconcile.dev/clients/go/sidecar"
)

// succeed ends a pass in which all that was planned is done.
func (p *pass[T]) succeed(ctx context.Context) (none reconcile.Result, err error) {
	reply, err := p.finish(ctx, p.reportOf(nil))
	if err != nil {
		return none, err
	}
	if p.plan.Action == sidecar.Delete {
		return none, p.editFinalizer(ctx, p.stored.current, controllerutil.RemoveFinalizer)
	}
	// Such an input does not make its step owed, but it may have changed.
	for _, step := range p.declared {
		if unread := p.unread[step.Name]; unread != nil {
			ready := readiness{reason: "Failed", message: inStep(step.Name, "cannot read the input "+unread.name)}
			return none, after(fmt.Errorf("step %s: %v", step.Name, unread), p.writeStatus(ctx, ready))
		}
	}
	ready := readiness{reason: "Applied", stamp: reply.Stamp}
	if p.plan.EditHeld {
		// A redo has ended the hold, and the next plan has the clean-up.
		if len(p.held) == 0 {
			return none, errStale
		}
		held := p.held[0]
		message := fmt.Sprintf("step %s %s", held.Name, cmp.Or(held.Message, fmt.Sprintf("is held (%s)", held.Why)))
		ready = readiness{reason: "Held", message: message}
	}
	if err := p.writeStatus(ctx, ready); err != nil {
		return none, err
	}
	if !p.plan.HasWork() {
		return reconcile.Result{RequeueAfter: p.plan.RecheckAfter}, nil
	}
	return reconcile.Result{RequeueAfter: reply.RecheckAfter()}, nil
}

// stayOpen ends a pass in which a step or the clean-up has failed, or is not done yet.
func (p *pass[T]) stayOpen(ctx context.Context, ending error) (none reconcile.Result, err error) {
	report := p.reportOf(ending)
	ready := readiness{reason: "Progressing"}
	var failure error
	if report.Outcome == sidecar.OutcomeFailed {
		ready.reason, failure = map[bool]string{true: "Stalled", false: "Failed"}[report.Terminal], ending
		if p.step != "" {
			failure = fmt.Errorf("step %s: %w", p.step, ending)
		}
	}
	// The sidecar keeps the failure or operation of an Always step only once that step is owed.
	if _, owed := p.owed[p.step]; p.step != "" && !owed {
		if err := p.redo(ctx, p.step); err != nil {
			return none, after(failure, err)
		}
	}
	reply, err := p.finish(ctx, report)
	if err == nil {
		ready.message = inStep(p.step, reply.Message)
		err = p.writeStatus(ctx, ready)
	}
	if failure != nil || err != nil {
		return none, after(failure, err)
	}
	return reconcile.Result{RequeueAfter: cmp.Or(p.options.PollInterval, soon.RequeueAfter)}, nil
}

// after does not wrap the failure in the error of recording it, as a terminal one would stop the retry.
func after(failure, unrecorded error) error {
	if failure == nil || unrecorded == nil {
		return cmp.Or(failure, unrecorded)
	}
	return fmt.Errorf("%w, after: %v", unrecorded, failure)
}

// inStep takes only what the sidecar has masked, as an error's text may hold a credential.
func inStep(step, masked string) string {
	masked = cmp.Or(masked, "see the operator's log")
	if step == "" {
		return masked
	}
	return fmt.Sprintf("step %s: %s", step, masked)
}
