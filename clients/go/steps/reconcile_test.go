package steps

import (
	"context"
	"errors"
	"io"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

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

func TestNothingRunsWithoutWork(t *testing.T) {
	for action, want := range map[sidecar.Action][2]string{
		sidecar.Stale:   {"requeue", ""},
		sidecar.Paused:  {"ok", ""},
		sidecar.Stalled: {"ok", "Ready=False Stalled step b: no, Stalled=True Stalled step b: no"},
		"later":         {`the sidecar's action "later" is unknown: upgrade the steps library`, ""},
	} {
		plan := &sidecar.Plan{Action: action, Steps: []sidecar.PlannedStep{{Name: "b"}}, Failure: sidecar.Failure{Step: "b", Message: "no"}}
		f := setUp(t, &fake.Sidecar{Plan: plan})
		f.step["a"].Always()
		f.pass("", want[0])
		f.expectConditions(want[1])
	}
	f := setUp(t, &fake.Sidecar{BeginError: io.EOF})
	f.step["a"].Always()
	f.pass("", "EOF")
}

func TestAFailureNamesItsStepAndThoseThatAreDone(t *testing.T) {
	plans := &fake.Sidecar{Steps: []string{"a", "b", "c"}, Earlier: []client.Object{named("old")}}
	f := setUp(t, plans)
	f.returns("b", io.EOF)
	f.pass("a b", "step b: EOF")
	expectReports(t, plans, "failed,message:EOF,step:b,done:[a]")
	f.expectConditions("Ready=False Failed step b: EOF, Reconciling=True Failed step b: EOF")

	f.does["b"] = func(context.Context, *thing) error { panic("oops") }
	f.pass("a b", "step b: panic: oops")
	expectReports(t, plans, "failed,message:panic: oops,step:b,done:[a]")

	f.returns("b", reconcile.TerminalError(io.EOF))
	f.pass("a b", "step b: terminal error: EOF")
	expectReports(t, plans, "failed,message:EOF,step:b,done:[a],terminal:true")
	f.expectConditions("Ready=False Stalled step b: EOF, Stalled=True Stalled step b: EOF")

	f.returns("b", nil)
	f.returns("clean", io.EOF)
	f.pass("a b c clean:old", "cleaning up: EOF")
	expectReports(t, plans, "failed,message:cleaning up: EOF,done:[a,b,c]")
}

func TestAnUnreportedOutcomeIsRetriedAndNotReady(t *testing.T) {
	plans := &fake.Sidecar{Steps: []string{"a"}, FinishError: &sidecar.Error{Status: 409}}
	f := setUp(t, plans)
	f.pass("a", "requeue")
	f.expectConditions("")

	plans.FinishError = io.EOF
	f.returns("a", reconcile.TerminalError(errors.New("no")))
	_, err := f.Run(ctx, f.live())
	expect(t, errors.Is(err, io.EOF) && !isTerminal(err), true)
}

func TestAnUnreadableInputFailsItsStepButNoDeletion(t *testing.T) {
	plans := &fake.Sidecar{Steps: []string{"a", "b"}, Progress: map[string]string{"b": "kept"}}
	f := setUp(t, plans)
	f.step["b"].Input("secret", func(context.Context, *thing) (string, error) { return "", io.EOF })
	f.pass("a", "step b: reading the input secret: EOF")
	expect(t, plans.Requests[0].Steps[1].Inputs["secret"], "unreadable")
	expectReports(t, plans, "failed,message:reading the input secret: EOF,step:b,done:[a]")
	check(f.client.Delete(ctx, f.live()))
	f.pass("clean:now", "ok")
	expect(t, f.live(), nil)
}

func TestTheFinalizerStaysUntilTheCleanUpSucceeds(t *testing.T) {
	plans := &fake.Sidecar{}
	f := setUp(t, plans)
	f.step["a"].Always()
	f.pass("a", "ok")
	check(f.client.Delete(ctx, f.live()))
	plans.Earlier = []client.Object{named("old")}
	f.returns("clean", reconcile.TerminalError(io.EOF))
	_, err := f.Run(ctx, f.live())
	expect(t, err != nil && !isTerminal(err), true)
	f.returns("clean", Pending("op"))
	f.pass("clean:old:now", "requeue")
	expect(t, *plans.LastReport().Progress, "op")

	plans.Plan = &sidecar.Plan{Action: sidecar.Delete}
	f.pass("", "ok")
	expect(t, f.live(), nil)
}

func TestAnEarlierSpecThatCannotBeDecodedHoldsNothingUp(t *testing.T) {
	plan := &sidecar.Plan{Action: sidecar.Update, Attempt: "1", Previous: &sidecar.View{Raw: []byte(`{"spec": {"name": 1}}`)}}
	plan.Unfinished = []sidecar.Unfinished{{View: sidecar.View{Raw: []byte(`{"spec": {"name": "old"}}`)}}}
	setUp(t, &fake.Sidecar{Plan: plan}).pass("clean:old", "ok")
}

func TestWhatAStepSetsInStatusSurvivesAConflict(t *testing.T) {
	f := setUp(t, &fake.Sidecar{Steps: []string{"a"}})
	f.does["a"] = func(_ context.Context, o *thing) error {
		o.Status.Endpoint = "db:5432"
		other := f.live()
		other.Status.Conditions = []metav1.Condition{{Type: "Other", Status: "True", Reason: "Kept"}}
		return f.client.Status().Update(ctx, other)
	}
	f.pass("a", "ok")
	expect(t, f.live().Status.Endpoint, "db:5432")
	f.expectConditions("Other=True Kept, Ready=True Applied")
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
