package steps

import (
	"context"
	"io"
	"testing"
	"time"

	"kubectl-reconcile.dev/clients/go/sidecar"
	"kubectl-reconcile.dev/clients/go/sidecar/fake"
)

func init() { checkpointAfter = time.Hour }

func TestASlowStepIsReportedAtOnce(t *testing.T) {
	checkpointAfter = 0
	defer func() { checkpointAfter = time.Hour }()
	plans := &fake.Sidecar{Steps: []string{"a", "b"}}
	setUp(t, plans).pass("a b", "ok")
	expectReports(t, plans, "pending,done:[a]", "succeeded")
}

// signalling says when a report has arrived.
type signalling struct {
	*fake.Sidecar
	reported chan struct{}
}

func (s signalling) Finish(ctx context.Context, plan *sidecar.Plan, report sidecar.Report) (sidecar.Reply, error) {
	defer func() { s.reported <- struct{}{} }()
	return s.Sidecar.Finish(ctx, plan, report)
}

func TestAQuickStepIsReportedWhileTheNextOneRuns(t *testing.T) {
	checkpointAfter = 100 * time.Millisecond
	defer func() { checkpointAfter = time.Hour }()
	plans := signalling{&fake.Sidecar{Steps: []string{"a", "b"}}, make(chan struct{}, 2)}
	f := setUp(t, plans.Sidecar)
	f.options.Sidecar = plans
	f.does["b"] = func(context.Context, *thing) error { <-plans.reported; return nil }
	f.pass("a b", "ok")
	expectReports(t, plans.Sidecar, "pending,done:[a]", "succeeded")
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

func TestAStepRunsAgainOnlyWhenItsOperationHasEnded(t *testing.T) {
	plans := &fake.Sidecar{Steps: []string{"a", "b"}}
	f := setUp(t, plans)
	f.returns("a", Pending("1"))
	f.pass("a", "requeue")
	expectReports(t, plans, "pending,message:waiting for the operation 1,progress:1,step:a")

	plans.Progress, f.running["1"] = map[string]string{"a": "1"}, true
	f.pass("", "requeue")
	expectReports(t, plans, "pending,message:waiting for the operation 1,step:a")

	f.running["1"] = false
	f.returns("a", io.EOF)
	f.pass("a1", "step a: EOF")
	expectReports(t, plans, "failed,message:EOF,progress:,step:a")
}

func TestAnAbandonedOperationEndsBeforeAnyWork(t *testing.T) {
	view := sidecar.View{Raw: []byte(`{"spec": {"name": "old"}}`)}
	for _, abandoned := range []sidecar.Unfinished{{View: view, Progress: "1"}, {View: view, Steps: []sidecar.PlannedStep{{Progress: "1"}}}} {
		for want, planned := range map[string][]sidecar.PlannedStep{"b clean:old": {{Name: "b"}}, "clean:old": nil} {
			plans := &fake.Sidecar{Plan: &sidecar.Plan{Action: sidecar.Update, Attempt: "x", Steps: planned, Unfinished: []sidecar.Unfinished{abandoned}}}
			f := setUp(t, plans)
			f.running["1"] = true
			f.pass("", "requeue")
			expect(t, plans.LastReport().Progress, nil)
			f.running["1"] = false
			f.pass(want, "ok")
		}
	}
}

func TestAnOperationNeedsPoll(t *testing.T) {
	f := setUp(t, &fake.Sidecar{Steps: []string{"a"}})
	f.Poll(nil)
	f.returns("a", Pending(""))
	f.pass("a", "requeue")
	f.returns("a", Pending("1"))
	f.pass("a", "step a: nothing can tell when the operation 1 ends: declare Poll")
}

func TestRedoIsStoredBeforeItReturns(t *testing.T) {
	plans := &fake.Sidecar{Steps: []string{"a"}}
	f := setUp(t, plans)
	f.step["a"].Always()
	f.does["a"] = func(ctx context.Context, _ *thing) error {
		err := Redo(ctx)
		expectReports(t, plans, "pending,redo:[b,c]")
		return err
	}
	f.pass("a b c", "ok")

	// With no attempt to finish, it begins one.
	plans.Steps = nil
	f.does["a"] = func(ctx context.Context, _ *thing) error { return Redo(ctx, "c") }
	f.pass("a c", "ok")
	expect(t, plans.Requests[2].Redo[0], "c")
	expectReports(t, plans, "succeeded", "succeeded")

	f.does["a"] = func(ctx context.Context, _ *thing) error { return Redo(ctx, "d") }
	f.pass("a", `step a: cannot redo "d": there is no such step`)
}

func TestRedoOfAnEarlierStepIsNoSuccess(t *testing.T) {
	plans := &fake.Sidecar{Steps: []string{"a", "b"}}
	f := setUp(t, plans)
	f.does["b"] = func(ctx context.Context, _ *thing) error { return Redo(ctx, "a") }
	f.pass("a b", "requeue")
	expectReports(t, plans, "pending,redo:[a]", "pending,message:waiting,done:[b]")
}

func TestAnAlwaysStepThatFailsIsReported(t *testing.T) {
	plans := &fake.Sidecar{}
	f := setUp(t, plans)
	f.step["b"].Always()
	f.returns("b", io.EOF)
	f.pass("b", "step b: EOF")
	expectReports(t, plans, "failed,message:EOF,step:b")
}
