package steps

import (
	"context"
	"errors"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"kubectl-reconcile.dev/clients/go/sidecar"
)

// Long enough for a cache to catch up.
var soon = reconcile.Result{RequeueAfter: time.Second}

// No cache lags this far behind.
const rememberWriteFor = 10 * time.Minute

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
// What the steps set in the object's status is stored as each ends.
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
	// A requeue or a watch of your own passes no predicate, and the object may have moved to another shard since.
	if !r.admits(object) {
		return none, nil
	}
	if r.isBehind(object) {
		return none, errStale
	}
	if object.GetDeletionTimestamp() == nil {
		if err := r.editFinalizer(ctx, object, controllerutil.AddFinalizer); err != nil {
			return none, err
		}
	} else if r.cleanUp != nil && !controllerutil.ContainsFinalizer(object, r.finalizer) {
		return none, nil
	}

	p := r.newPass(ctx, object)
	if err := p.begin(ctx); err != nil {
		return none, err
	}
	// A hold is no pause: the cheap steps that are not held still run.
	if p.plan.Action == sidecar.Paused && len(p.held) == 0 {
		return none, nil
	}
	if failure := p.plan.Failure; p.plan.Action == sidecar.Stalled {
		return none, p.writeStatus(ctx, readiness{reason: "Stalled", message: inStep(failure.Step, failure.Message)})
	}
	err = p.work(ctx)
	r.rememberWrite(object, p.stored.resultsVersion)
	switch {
	case err == nil:
		return p.succeed(ctx)
	case errors.Is(err, errStale) || sidecar.IsSuperseded(err):
		return none, err
	}
	return p.stayOpen(ctx, err)
}

// isBehind is true of a cached copy that lacks what a step has set in status, which the next steps may need.
func (r *Reconciler[T]) isBehind(object T) bool {
	written, ok := r.written.Load(object.GetUID())
	version, err := strconv.ParseUint(object.GetResourceVersion(), 10, 64)
	return ok && err == nil && version < written.(uint64)
}

func (r *Reconciler[T]) rememberWrite(object T, resourceVersion string) {
	if version, err := strconv.ParseUint(resourceVersion, 10, 64); err == nil && object.GetUID() != "" {
		uid := object.GetUID()
		r.written.Store(uid, version)
		time.AfterFunc(rememberWriteFor, func() { r.written.CompareAndDelete(uid, version) })
	}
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
