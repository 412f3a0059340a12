package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"kubectl-reconcile.dev/clients/go/sidecar"
)

// Long enough for a cache to catch up.
var soon = reconcile.Result{RequeueAfter: time.Second}

// errStale ends a pass whose copy of the object is no longer the live one.
var errStale = errors.New("the object has changed")

// Reconcile gets the object, and calls [Reconciler.Run].
func (r *Reconciler[T]) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	object := clone(r.object)
	if err := r.client.Get(ctx, request.NamespacedName, object); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	return r.Run(ctx, object)
}

// Run makes one pass over the object. Return its results from your own Reconcile.
// What the steps set in the object's status is written with the conditions.
func (r *Reconciler[T]) Run(ctx context.Context, object T) (reconcile.Result, error) {
	result, err := r.run(ctx, object)
	if errors.Is(err, errStale) || sidecar.IsSuperseded(err) {
		return soon, nil
	}
	return result, err
}

func (r *Reconciler[T]) run(ctx context.Context, object T) (none reconcile.Result, err error) {
	if err := r.check(); err != nil {
		return none, err
	}
	if object.GetDeletionTimestamp() == nil {
		if err := r.editFinalizer(ctx, object, controllerutil.AddFinalizer); err != nil {
			return none, err
		}
	} else if r.cleanUp != nil && !controllerutil.ContainsFinalizer(object, r.finalizer) {
		return none, nil
	}

	p := r.newPass(ctx, object)
	if err := p.begin(ctx); err != nil || p.plan.Action == sidecar.Paused {
		return none, err
	}
	if failure := p.plan.Failure; p.plan.Action == sidecar.Stalled {
		report := sidecar.Report{Outcome: sidecar.OutcomeFailed, Terminal: true, Step: failure.Step, Message: failure.Message}
		return none, p.writeStatus(ctx, report, nil)
	}

	report, workErr := p.work(ctx)
	if errors.Is(workErr, errStale) || sidecar.IsSuperseded(workErr) {
		return none, workErr
	}
	reply, err := p.finish(ctx, report)
	if err == nil && report.Outcome == sidecar.OutcomeSucceeded && p.plan.Action == sidecar.Delete {
		return none, r.editFinalizer(ctx, object, controllerutil.RemoveFinalizer)
	}
	if err == nil {
		err = p.writeStatus(ctx, report, reply.Stamp)
	}
	switch {
	case err != nil && workErr != nil:
		// Not wrapped, as a terminal error would stop the retry that records it.
		return none, fmt.Errorf("%w, after: %v", err, workErr)
	case err != nil:
		return none, err
	case report.Outcome == sidecar.OutcomePending:
		return reconcile.Result{RequeueAfter: cmp.Or(r.options.PollInterval, soon.RequeueAfter)}, nil
	case workErr != nil:
		return none, workErr
	}
	if !p.plan.HasWork() {
		return reconcile.Result{RequeueAfter: p.plan.RecheckAfter}, nil
	}
	return reconcile.Result{RequeueAfter: reply.RecheckAfter()}, nil
}

// editFinalizer patches, because an Update would drop the spec fields that the Go type lacks.
func (r *Reconciler[T]) editFinalizer(ctx context.Context, object T, edit func(client.Object, string) bool) error {
	before := clone(object)
	if r.cleanUp == nil || !edit(object, r.finalizer) {
		return nil
	}
	return asStale(r.client.Patch(ctx, object, lockedPatch(before)))
}

func lockedPatch(before client.Object) client.Patch {
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

func asStale(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return errStale
	}
	return err
}
