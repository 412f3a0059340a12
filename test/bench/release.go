// One release of an operator with steps. It prints the step and the object's name each time that a step starts.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"regexp"
	"time"

	"example.com/bucket-operator/api"
	corev1 "k8s.io/api/core/v1"
	"kubectl-reconcile.dev/clients/go/sidecar"
	"kubectl-reconcile.dev/clients/go/steps"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"
)

var (
	version  = flag.String("version", "1", "the version of the step restart")
	fails    = flag.String("fails", "^$", "a pattern for the names of the objects where restart fails")
	notReady = flag.Bool("not-ready", false, "restart starts pods that never become ready")
	takes    = flag.Duration("takes", 0, "how long restart takes")
	doneIf   = flag.Bool("done-if", false, "seed has a check, which finds it done")
)

func step(name string, work func(*api.Bucket) error) (string, func(context.Context, *api.Bucket) error) {
	return name, func(_ context.Context, bucket *api.Bucket) error {
		fmt.Println(name, bucket.Name)
		return work(bucket)
	}
}

func restart(bucket *api.Bucket) error {
	time.Sleep(*takes)
	if regexp.MustCompile(*fails).MatchString(bucket.Name) {
		return errors.New("the new image does not start")
	}
	if *notReady {
		return steps.Waiting("0 of 3 pods are ready")
	}
	return nil
}

func setUp(mgr ctrl.Manager, plans *sidecar.Client) error {
	nothing := func(*api.Bucket) error { return nil }
	s := steps.For(mgr.GetClient(), &api.Bucket{}, steps.Options{Sidecar: plans})
	seed := s.Step(step("seed", nothing)).On("spec.name", "spec.retentionDays").NeverResync()
	if *doneIf {
		seed.DoneIf(func(context.Context, *api.Bucket) (bool, error) { return true, nil })
	}
	s.Step(step("restart", restart)).On("spec.tier").Version(*version)
	s.Step(step("password", nothing)).InputFrom("password", &corev1.Secret{}, func(*api.Bucket) string { return "password" })
	return s.Builder(mgr).WithOptions(controller.Options{MaxConcurrentReconciles: 16}).Complete(s)
}
