package steps

import (
	"context"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-reconcile.dev/clients/go/sidecar"
	"kubectl-reconcile.dev/clients/go/sidecar/fake"
	"kubectl-reconcile.dev/clients/go/stamp"
)

func TestPlannedAndAlwaysStepsRunInOrderAndThenTheCleanUp(t *testing.T) {
	plans := &fake.Sidecar{Steps: []string{"c"}, Earlier: []client.Object{named("old"), named("failed")}}
	plans.Reply.Stamp = &stamp.Stamp{Hash: "h"}
	f := setUp(t, plans)
	f.step["a"].Always()
	f.pass("a c clean:old:failed", "ok")
	expectReports(t, plans, "succeeded")
	f.expectConditions("Ready=True Applied")
	expect(t, f.live().Status.LastApplied.Hash, "h")
	expect(t, f.live().Finalizers[0], finalizer)

	version := f.live().ResourceVersion
	plans.Steps, plans.Earlier = nil, nil
	f.pass("a", "ok")
	expectReports(t, plans)
	expect(t, f.live().ResourceVersion, version)
}

func init() { checkpointAfter = time.Hour }

func TestAPanicIsItsStepsFailure(t *testing.T) {
	plans := &fake.Sidecar{Steps: []string{"a", "b", "c"}}
	f := setUp(t, plans)
	f.does["b"] = func(context.Context, *thing) error { panic("oops") }
	f.pass("a b", "step b: panic: oops")
	expectReports(t, plans, "failed,message:panic: oops,step:b,done:[a]")
}

func TestStoppingStartsNoStepAndReportsThoseThatAreDone(t *testing.T) {
	plans := &fake.Sidecar{Steps: []string{"a", "b"}}
	f := setUp(t, plans)
	stopping, stop := context.WithCancel(ctx)
	f.does["a"] = func(context.Context, *thing) error { stop(); return nil }
	f.Run(stopping, f.live())
	expect(t, len(f.ran), 1)
	expectReports(t, plans, "failed,message:context canceled,step:b,done:[a]")
}

func TestTheFakeHoldsADoubtUnlessItsStepHasACheck(t *testing.T) {
	plans := &fake.Sidecar{Doubts: []string{"b"}, Held: map[string]sidecar.Hold{"c": sidecar.HoldRollout}}
	f := setUp(t, plans)
	f.pass("", "ok")
	f.expectConditions("Ready=False Held step b is held (doubt), Reconciling=True Held step b is held (doubt)")
	f.step["b"].DoneIf(func(context.Context, *thing) (bool, error) { return false, nil })
	f.pass("b", "ok")
	f.expectConditions("Ready=True Applied")
}

// An operator's own tests often have the fake client, which gives a new resourceVersion for a patch that changes nothing.
func TestAStepMayUpdateItsObjectWithTheFakeClient(t *testing.T) {
	for _, plans := range []*fake.Sidecar{nil, {Steps: []string{"a", "b", "c"}}} {
		f := setUp(t, plans)
		f.step["b"].NeverResync()
		f.does["a"] = func(_ context.Context, o *thing) error { o.Status.Endpoint = "db:5432"; return nil }
		f.does["b"] = func(ctx context.Context, o *thing) error { return f.client.Update(ctx, o) }
		f.does["c"] = func(ctx context.Context, o *thing) error { return f.client.Status().Update(ctx, o) }
		f.pass("a b c", "ok")
		expect(t, f.live().Status.Endpoint, "db:5432")
		f.expectConditions("Ready=True Applied")
	}
}

func TestRunLeavesTheObjectAsItWasWritten(t *testing.T) {
	f := setUp(t, &fake.Sidecar{Steps: []string{"a"}})
	object := f.live()
	_, err := f.Run(ctx, object)
	check(err)
	expect(t, len(object.Status.Conditions), 1)
	expect(t, f.client.Status().Update(ctx, object), nil)
}

func TestSkipStatusWritesNone(t *testing.T) {
	f := setUp(t, &fake.Sidecar{Steps: []string{"a"}})
	f.options.SkipStatus = true
	f.pass("a", "ok")
	f.expectConditions("")
}

func TestAMistakenDeclarationRunsNothing(t *testing.T) {
	f := setUp(t, &fake.Sidecar{Steps: []string{"a"}})
	f.Step("a", nil)
	f.pass("", `the step name "a" is empty or used twice: give each step its own`)
	setUp(t, &fake.Sidecar{Steps: []string{"d"}}).pass("", `the fake is to plan the step "d", which the reconciler does not declare`)
}
