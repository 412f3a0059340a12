package steps

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-reconcile.dev/clients/go/sidecar"
)

const (
	windowAnnotation = "kubectl-reconcile.dev/window"
	inDoubt          = `may have been done already: in the annotation ` + memoryAnnotation + `, change "doubt" to "done" or "owed"`
	hasWindow        = "has a window, which needs the sidecar: remove the annotation " + windowAnnotation + " to let it run"
)

// standalone plans one pass when there is no sidecar. Steps that allow a resync are owed in every pass, and the
// others only for a cause of their own.
type standalone struct {
	patchMetadata func(context.Context, fields) (*unstructured.Unstructured, error)
	// Whether the object has a status, for a client that keeps no managed fields.
	hasStatus bool

	live     *unstructured.Unstructured
	revision string
	steps    map[string]sidecar.Step
	// Of the steps that never resync or are disruptive.
	causes  map[string]causes
	planned []string
	memory  memory
	text    string
}

func (s *standalone) Begin(ctx context.Context, object client.Object, options ...sidecar.BeginOption) (plan *sidecar.Plan, err error) {
	var request sidecar.BeginRequest
	for _, option := range options {
		option(&request)
	}
	if s.revision, err = revisionOf(object); err != nil {
		return nil, err
	}
	// A cached copy may lack what the last pass stored. This patch changes nothing, and fails for such a copy.
	if s.live, err = s.patchMetadata(ctx, fields{"resourceVersion": object.GetResourceVersion()}); err != nil {
		return nil, err
	}
	s.text = cmp.Or(s.live.GetAnnotations()[memoryAnnotation], "{}")
	s.memory = readMemory(s.text, string(s.live.GetUID()))
	s.steps, s.causes = map[string]sidecar.Step{}, map[string]causes{}

	plan = &sidecar.Plan{Action: sidecar.Resync, Attempt: "standalone", Progress: s.memory.Pending[""].ID}
	if object.GetDeletionTimestamp() != nil {
		plan.Action, request.Steps = sidecar.Delete, nil
	}
	for _, step := range request.Steps {
		if err := s.plan(step, plan); err != nil {
			return nil, err
		}
	}
	for name, started := range s.memory.Pending {
		isResumed := func(step sidecar.PlannedStep) bool { return step.Progress == started.ID }
		if name != "" && !slices.ContainsFunc(plan.Steps, isResumed) {
			plan.Unfinished = append(plan.Unfinished, sidecar.Unfinished{Progress: started.ID})
		}
	}
	plan.EditHeld = len(plan.Held) > 0
	if plan.Action == sidecar.Delete {
		return plan, nil
	}
	// Once a status is written, only this tells a new object from one that was worked on before.
	return plan, s.store(ctx)
}

func (s *standalone) plan(step sidecar.Step, plan *sidecar.Plan) (err error) {
	name, never, state := step.Name, step.ResyncAfter == sidecar.Never, stateDone
	s.steps[name] = step
	if never || step.Disruptive {
		if s.causes[name], err = causesOf(step, s.live, s.memory.Steps[name].For); err != nil {
			return err
		}
		state = s.stateOf(name)
	}
	_, windowed := s.live.GetAnnotations()[windowAnnotation]
	windowed = windowed && step.Disruptive
	switch {
	case state == stateDone && (never || windowed || s.matches(name, s.memory.Done[name])):
	case state == stateDoubt && never && !step.DoneIf:
		plan.Held = append(plan.Held, sidecar.HeldStep{Name: name, Why: sidecar.HoldDoubt, Message: inDoubt})
	case state != stateOwed && windowed:
		plan.Held = append(plan.Held, sidecar.HeldStep{Name: name, Why: sidecar.HoldWindow, Message: hasWindow})
	default:
		check := step.DoneIf && (state == stateDoubt || state == stateAdded)
		planned := sidecar.PlannedStep{Name: name, Reasons: []string{"unconfirmed"}, Check: check}
		if started := s.memory.Pending[name]; s.matches(name, started.Hash) {
			planned.Progress = started.ID
		}
		plan.Steps, s.planned = append(plan.Steps, planned), append(s.planned, name)
	}
	return nil
}

func (s *standalone) stateOf(name string) (state state) {
	old, known := s.memory.Steps[name]
	if !known {
		old.For = s.causes[name]
		managers := s.live.GetManagedFields()
		hasStatus := len(managers) == 0 && s.hasStatus ||
			slices.ContainsFunc(managers, func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource == "status" })
		switch {
		case s.memory.UID != "":
			return stateAdded
		case s.matches(name, s.memory.Done[name]):
			old.State = stateDone
		case s.matches(name, s.memory.Pending[name].Hash), s.text == "{}" && !hasStatus:
			old.State = stateOwed
		default:
			old.State = stateDoubt
		}
	}
	s.memory.Steps[name], state = old.recall(s.causes[name])
	return state
}

// aboutToRun stores that the step has begun on a new cause.
func (s *standalone) aboutToRun(ctx context.Context, name string) error {
	now, remembered := s.causes[name]
	if old, known := s.memory.Steps[name]; remembered && (!known || old.For.differ(now)) {
		s.memory.Steps[name] = stepMemory{State: stateOwed, For: now, Was: old.For}
		return s.store(ctx)
	}
	return nil
}

func (s *standalone) Finish(ctx context.Context, plan *sidecar.Plan, report sidecar.Report) (reply sidecar.Reply, err error) {
	if report.Outcome == sidecar.OutcomeSucceeded {
		if plan.Action == sidecar.Delete {
			return reply, nil
		}
		report.Done = s.planned
		clear(s.memory.Pending)
	}
	settle := func(name string, state state) {
		if now, remembered := s.causes[name]; remembered {
			s.memory.Steps[name] = stepMemory{State: state, For: now}
		}
		delete(s.memory.Pending, name)
	}
	for _, name := range report.Done {
		settle(name, stateDone)
		s.memory.Done[name] = s.hash(name)
	}
	for _, name := range report.Redo {
		settle(name, stateOwed)
		delete(s.memory.Done, name)
		s.planned = append(s.planned, name)
	}
	if id := report.Progress; id != nil && *id != "" {
		s.memory.Pending[report.Step] = operation{*id, s.hash(report.Step)}
	} else if id != nil {
		delete(s.memory.Pending, report.Step)
	}
	// Nothing here can mask an error's text, so it stays out of the status.
	if report.Outcome == sidecar.OutcomePending {
		reply.Message = report.Message
	}
	return reply, s.store(ctx)
}

func (s *standalone) store(ctx context.Context) error {
	kept := memory{Steps: s.memory.Steps, Done: maps.Clone(s.memory.Done), Pending: s.memory.Pending}
	// While an operation is pending, no earlier step may start one again, or the work would never end.
	maps.DeleteFunc(kept.Done, func(name, hash string) bool { return len(kept.Pending) == 0 || !s.matches(name, hash) })
	if len(kept.Steps) > 0 {
		kept.UID = string(s.live.GetUID())
	}
	text, err := json.Marshal(kept)
	if err != nil || string(text) == s.text {
		return err
	}
	// With a uid in it, the patch is refused by a new object of the same name.
	_, err = s.patchMetadata(ctx, fields{"uid": s.live.GetUID(), "annotations": fields{memoryAnnotation: string(text)}})
	if err == nil {
		s.text = string(text)
	}
	return err
}

func (s *standalone) hash(name string) string {
	if now, remembered := s.causes[name]; remembered {
		return shortHash(now)
	}
	return s.revisionHash(name, nil)
}

// matches also knows format 1, which hashed every step by the generation, and with its former inputs.
func (s *standalone) matches(name, hash string) bool {
	return hash == s.hash(name) || hash == s.revisionHash(name, s.steps[name].FormerInputs)
}

// revisionHash covers the uid, so that a copy of the object and its annotations inherits nothing.
func (s *standalone) revisionHash(name string, formerInputs map[string]string) string {
	inputs := orEmpty(maps.Clone(s.steps[name].Inputs))
	maps.Copy(inputs, formerInputs)
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %q %q", s.live.GetUID(), s.revision, s.steps[name].Version, inputs))
	return fmt.Sprintf("%x", sum[:8])
}

// revisionOf is the generation, or the content of a kind that has none, such as ConfigMap.
func revisionOf(object client.Object) (string, error) {
	if generation := object.GetGeneration(); generation != 0 {
		return fmt.Sprint(generation), nil
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(clone(object))
	if err != nil {
		return "", err
	}
	for _, key := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(content, key)
	}
	text, err := json.Marshal(content)
	return string(text), err
}

func orEmpty[V any](values map[string]V) map[string]V {
	if values == nil {
		return map[string]V{}
	}
	return values
}
