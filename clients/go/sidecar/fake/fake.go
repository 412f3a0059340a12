// Package fake has a sidecar for unit tests. It decides nothing: it returns the plan that the test
// scripts, and keeps what it is told.
package fake

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"kubectl-reconcile.dev/clients/go/sidecar"
)

// Sidecar is a [sidecar.Interface]. Its zero value plans no work, except for an object that is being deleted.
type Sidecar struct {
	// Steps are the names of those to run.
	Steps []string
	// Held has why a step is held, by its name. With a rollout or an approval, the spec counts as applied.
	Held map[string]sidecar.Hold
	// Doubts are the names of the steps that are in doubt. One with DoneIf is checked, and any other is held.
	Doubts []string
	// Earlier are the specs to clean up after: the applied one, and then those of unfinished attempts.
	Earlier []client.Object
	// Progress has the operation that a step left pending, by the step's name.
	Progress map[string]string
	// Plan, if set, is returned as it is, in place of one made from the fields above.
	Plan *sidecar.Plan
	// BeginError and FinishError, if set, fail those calls.
	BeginError, FinishError error
	// Reply answers a report of success.
	Reply sidecar.Reply

	// Requests and Reports are what the reconciler has sent, oldest first.
	Requests []sidecar.BeginRequest
	Reports  []sidecar.Report

	mutex sync.Mutex
}

// Begin returns the scripted plan. It fails if the script names a step that the reconciler lacks.
func (s *Sidecar) Begin(_ context.Context, object client.Object, options ...sidecar.BeginOption) (*sidecar.Plan, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	request := sidecar.BeginRequest{Inputs: map[string]string{}}
	request.Object.Metadata.Namespace, request.Object.Metadata.Name = object.GetNamespace(), object.GetName()
	for _, option := range options {
		option(&request)
	}
	s.Requests = append(s.Requests, request)
	if s.BeginError != nil || s.Plan != nil {
		return s.Plan, s.BeginError
	}

	plan := &sidecar.Plan{Action: sidecar.Update, Attempt: "fake"}
	scripted := slices.Concat(s.Steps, s.Doubts, request.Redo)
	for name := range s.Held {
		scripted = append(scripted, name)
	}
	for _, name := range scripted {
		if !slices.ContainsFunc(request.Steps, func(step sidecar.Step) bool { return step.Name == name }) {
			return nil, fmt.Errorf("the fake is to plan the step %q, which the reconciler does not declare", name)
		}
	}
	for _, step := range request.Steps {
		name, why := step.Name, s.Held[step.Name]
		inDoubt := slices.Contains(s.Doubts, name)
		if inDoubt && !step.DoneIf {
			why = sidecar.HoldDoubt
		}
		switch {
		case slices.Contains(request.Redo, name):
			plan.Steps = append(plan.Steps, sidecar.PlannedStep{Name: name})
		case why != "" && object.GetDeletionTimestamp() == nil:
			plan.Held = append(plan.Held, sidecar.HeldStep{Name: name, Why: why})
			plan.EditHeld = plan.EditHeld || why == sidecar.HoldDoubt || why == sidecar.HoldWindow
		case slices.Contains(scripted, name):
			plan.Steps = append(plan.Steps, sidecar.PlannedStep{Name: name, Progress: s.Progress[name], Check: inDoubt})
		}
	}
	for _, earlier := range s.Earlier {
		raw, err := json.Marshal(earlier)
		if err != nil {
			return nil, err
		}
		view := sidecar.View{APIVersion: earlier.GetObjectKind().GroupVersionKind().GroupVersion().String(), Raw: raw}
		if plan.Previous == nil {
			plan.Previous = &view
		} else {
			plan.Unfinished = append(plan.Unfinished, sidecar.Unfinished{View: view, Outcome: "failed"})
		}
	}
	if object.GetDeletionTimestamp() != nil {
		plan.Action = sidecar.Delete
	} else if len(plan.Steps) == 0 && plan.EditHeld {
		plan.Action, plan.Attempt = sidecar.Paused, ""
	} else if len(plan.Steps) == 0 && plan.Previous == nil {
		plan.Action, plan.Attempt = sidecar.None, ""
	}
	return plan, nil
}

// Finish keeps the report.
func (s *Sidecar) Finish(_ context.Context, _ *sidecar.Plan, report sidecar.Report) (sidecar.Reply, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.Reports = append(s.Reports, report)
	if s.FinishError != nil || report.Outcome != sidecar.OutcomeSucceeded {
		return sidecar.Reply{Message: report.Message}, s.FinishError
	}
	return s.Reply, nil
}

// LastReport is the newest report, or the zero value if there is none.
func (s *Sidecar) LastReport() sidecar.Report {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.Reports) == 0 {
		return sidecar.Report{}
	}
	return s.Reports[len(s.Reports)-1]
}

// Source announces nothing.
func (s *Sidecar) Source(client.Reader, client.Object) source.Source {
	return source.Func(func(context.Context, workqueue.TypedRateLimitingInterface[reconcile.Request]) error { return nil })
}
