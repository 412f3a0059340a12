package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"example.com/bucket-operator/api"
	"example.com/bucket-operator/cloud"
	"kubectl-reconcile.dev/clients/go/sidecar"
	"kubectl-reconcile.dev/clients/go/stamp"
)

const finalizer = "demo.example.com/bucket"

var soon = ctrl.Result{RequeueAfter: time.Second}

// BucketReconciler keeps the cloud as the Buckets say.
type BucketReconciler struct {
	client.Client
	Sidecar *sidecar.Client
	Cloud   cloud.Cloud
}

func (r *BucketReconciler) SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&api.Bucket{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Owns(&corev1.ConfigMap{}).
		WatchesRawSource(r.Sidecar.Source(mgr.GetCache(), &api.Bucket{})).
		WithOptions(controller.Options{MaxConcurrentReconciles: 4}).
		Complete(r)
}

func (r *BucketReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	bucket := &api.Bucket{}
	if err := r.Get(ctx, request.NamespacedName, bucket); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if bucket.DeletionTimestamp.IsZero() {
		if err := r.editFinalizer(ctx, bucket, controllerutil.AddFinalizer); err != nil {
			return ctrl.Result{}, err
		}
	} else if !controllerutil.ContainsFinalizer(bucket, finalizer) {
		return ctrl.Result{}, nil
	}

	plan, err := r.Sidecar.Begin(ctx, bucket)
	if err != nil {
		return ctrl.Result{}, err
	}
	if plan.Action == sidecar.Stale {
		return soon, nil
	}
	report, workErr := r.converge(ctx, bucket, plan)
	if workErr != nil {
		report = sidecar.Failed(workErr)
	}
	var reply sidecar.Reply
	if plan.HasWork() {
		if reply, err = r.Sidecar.Finish(ctx, plan, report); sidecar.IsSuperseded(err) {
			return soon, nil
		} else if err != nil {
			return ctrl.Result{}, errors.Join(workErr, err)
		}
	}

	if plan.Action == sidecar.Delete && report.Outcome == sidecar.OutcomeSucceeded {
		return ctrl.Result{}, client.IgnoreNotFound(r.editFinalizer(ctx, bucket, controllerutil.RemoveFinalizer))
	}
	err = errors.Join(workErr, r.writeStatus(ctx, bucket, report, reply.Stamp))
	if (workErr == nil && apierrors.IsConflict(err)) || (err == nil && report.Outcome == sidecar.OutcomePending) {
		return soon, nil
	}
	return ctrl.Result{}, err
}

// converge runs the cheap part on every pass, and the costly part when the plan has work.
func (r *BucketReconciler) converge(ctx context.Context, bucket *api.Bucket, plan *sidecar.Plan) (sidecar.Report, error) {
	ctrl.LoggerFrom(ctx).Info("Planned", "action", plan.Action, "reasons", plan.Reasons)
	if plan.Action != sidecar.Delete {
		if err := r.publish(ctx, bucket); err != nil {
			return sidecar.Report{}, err
		}
	}
	if !plan.HasWork() {
		return sidecar.Succeeded(), nil
	}
	return r.apply(bucket, plan)
}

// publish keeps a ConfigMap that tells applications about the bucket.
func (r *BucketReconciler) publish(ctx context.Context, bucket *api.Bucket) error {
	child := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: bucket.Namespace, Name: bucket.Name + "-bucket"}}
	_, err := controllerutil.CreateOrPatch(ctx, r.Client, child, func() error {
		if child.UID != "" && !controllerutil.HasControllerReference(child) {
			return fmt.Errorf("the ConfigMap %s belongs to something else", child.Name)
		}
		child.Data = map[string]string{"bucket": bucket.Spec.Name, "description": bucket.Spec.Description}
		return ctrl.SetControllerReference(bucket, child, r.Scheme())
	})
	// The cache lags behind our own create, whose event brings another pass.
	return client.IgnoreAlreadyExists(err)
}

// editFinalizer patches, because an Update would drop the spec fields that the Go type lacks.
func (r *BucketReconciler) editFinalizer(ctx context.Context, bucket *api.Bucket, edit func(client.Object, string) bool) error {
	before := bucket.DeepCopy()
	if !edit(bucket, finalizer) {
		return nil
	}
	return r.Patch(ctx, bucket, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

func (r *BucketReconciler) writeStatus(ctx context.Context, bucket *api.Bucket, report sidecar.Report, stamp *stamp.Stamp) error {
	before := bucket.DeepCopy()
	ready := metav1.Condition{Type: "Ready", Status: "False", Message: report.Message, ObservedGeneration: bucket.Generation}
	switch report.Outcome {
	case sidecar.OutcomeSucceeded:
		ready.Status, ready.Reason = "True", "Applied"
	case sidecar.OutcomePending:
		ready.Reason = "Applying"
	default:
		ready.Reason = "Failed"
	}
	meta.SetStatusCondition(&bucket.Status.Conditions, ready)
	bucket.Status.ObservedGeneration = bucket.Generation
	// Optional: it saves the sidecar a write.
	if stamp != nil {
		bucket.Status.LastApplied = stamp
	}
	if equality.Semantic.DeepEqual(before.Status, bucket.Status) {
		return nil
	}
	return r.Status().Patch(ctx, bucket, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}
