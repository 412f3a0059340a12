// A controller-runtime operator that does no work. With -sidecar it calls begin and finish, or with -steps
// too it uses the steps library. Without, it writes status.observedGeneration, the least that any operator
// does. Except with -steps, it prints a dot for each pass.
package main

import (
	"context"
	"flag"
	"fmt"

	"example.com/bucket-operator/api"
	"kubectl-reconcile.dev/clients/go/sidecar"
	"kubectl-reconcile.dev/clients/go/steps"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

var stepCount = flag.Int("steps", 0, "how many steps to declare, all of which an edit runs")

type reconciler struct {
	client.Client
	plans *sidecar.Client
}

func (r reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	defer fmt.Print(".")
	bucket := &api.Bucket{}
	if err := r.Get(ctx, request.NamespacedName, bucket); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if *address == "" {
		if bucket.Status.ObservedGeneration == bucket.Generation {
			return ctrl.Result{}, nil
		}
		before := client.MergeFrom(bucket.DeepCopyObject().(client.Object))
		bucket.Status.ObservedGeneration = bucket.Generation
		return ctrl.Result{}, r.Status().Patch(ctx, bucket, before)
	}
	plan, err := r.plans.Begin(ctx, bucket)
	if err == nil && plan.HasWork() {
		_, err = r.plans.Finish(ctx, plan, sidecar.Succeeded())
	}
	return ctrl.Result{}, err
}

func setUp(mgr ctrl.Manager, plans *sidecar.Client) error {
	workers := controller.Options{MaxConcurrentReconciles: 16}
	if *stepCount > 0 {
		s := steps.For(mgr.GetClient(), &api.Bucket{}, steps.Options{Sidecar: plans})
		for index := range *stepCount {
			s.Step(fmt.Sprint("step-", index), func(context.Context, *api.Bucket) error { return nil }).
				On("spec.name", "spec.retentionDays")
		}
		return s.Builder(mgr).WithOptions(workers).Complete(s)
	}
	controllers := ctrl.NewControllerManagedBy(mgr).
		For(&api.Bucket{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WithOptions(workers)
	if *address != "" {
		controllers.WatchesRawSource(plans.Source(mgr.GetCache(), &api.Bucket{}))
	}
	return controllers.Complete(reconciler{mgr.GetClient(), plans})
}
