package steps

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-reconcile.dev/clients/go/sidecar"
)

// doneAnnotation holds a [memory] as JSON. Only an operator that runs without a sidecar writes it.
const doneAnnotation = "kubectl-reconcile.dev/steps"

// memory is what must outlast a restart. Each value is by step name, and "" names the clean-up.
type memory struct {
	// Done has the hash that a step was last done for.
	Done map[string]string `json:"done,omitempty"`
	// Pending has the operations that steps have started.
	Pending map[string]operation `json:"pending,omitempty"`
}

type operation struct {
	ID   string `json:"id"`
	Hash string `json:"hash"`
}

// standalone plans one pass when there is no sidecar.
type standalone struct {
	client client.Client
	object client.Object
	steps  []sidecar.Step
	memory memory
	stored string
	// revision is taken before any step can change the object.
	revision string
}

func (s *standalone) Begin(ctx context.Context, object client.Object, options ...sidecar.BeginOption) (*sidecar.Plan, error) {
	var request sidecar.BeginRequest
	for _, option := range options {
		option(&request)
	}
	s.object, s.steps, s.stored = object, request.Steps, object.GetAnnotations()[doneAnnotation]
	var err error
	if s.revision, err = revisionOf(object); err != nil {
		return nil, err
	}
	// An annotation that cannot be read only costs a run of each step.
	_ = json.Unmarshal([]byte(s.stored), &s.memory)
	s.memory = memory{orEmpty(s.memory.Done), orEmpty(s.memory.Pending)}

	plan := &sidecar.Plan{Action: sidecar.Resync, Attempt: "standalone"}
	if object.GetDeletionTimestamp() != nil {
		plan.Action = sidecar.Delete
	}
	for name, started := range s.memory.Pending {
		plan.Unfinished = append(plan.Unfinished, sidecar.Unfinished{Progress: started.ID})
		if name == "" {
			plan.Progress = started.ID
		}
	}
	for _, step := range s.steps {
		if s.memory.Done[step.Name] == s.hash(step.Name) || plan.Action == sidecar.Delete {
			continue
		}
		planned := sidecar.PlannedStep{Name: step.Name, Reasons: []string{"unconfirmed"}}
		if started := s.memory.Pending[step.Name]; started.Hash == s.hash(step.Name) {
			planned.Progress = started.ID
		}
		plan.Steps = append(plan.Steps, planned)
	}
	if len(plan.Steps) == 0 {
		return plan, nil
	}
	// A cached copy may lack what the last pass stored. This patch changes nothing, and fails for such a copy.
	return plan, asStale(s.client.Patch(ctx, clone(object), lockedPatch(object)))
}

func (s *standalone) Finish(ctx context.Context, plan *sidecar.Plan, report sidecar.Report) (sidecar.Reply, error) {
	if plan.Action == sidecar.Delete && report.Outcome == sidecar.OutcomeSucceeded {
		return sidecar.Reply{}, nil
	}
	for _, name := range report.Done {
		s.memory.Done[name] = s.hash(name)
		delete(s.memory.Pending, name)
	}
	for _, name := range report.Redo {
		delete(s.memory.Done, name)
	}
	if id := report.Progress; id != nil && *id != "" {
		s.memory.Pending[report.Step] = operation{*id, s.hash(report.Step)}
	} else if id != nil {
		delete(s.memory.Pending, report.Step)
	}
	done := map[string]string{}
	if report.Outcome == sidecar.OutcomeSucceeded {
		clear(s.memory.Pending)
	}
	for _, step := range s.steps {
		isDone := report.Outcome == sidecar.OutcomeSucceeded || s.memory.Done[step.Name] == s.hash(step.Name)
		// While an operation is pending, no earlier step may start one again, or the pass would never end.
		if isDone && (step.ResyncAfter == sidecar.Never || len(s.memory.Pending) > 0) {
			done[step.Name] = s.hash(step.Name)
		}
	}
	s.memory.Done = done
	return sidecar.Reply{}, s.store(ctx)
}

func (s *standalone) store(ctx context.Context) error {
	text, err := json.Marshal(s.memory)
	if err != nil || string(text) == s.stored || s.stored == "" && string(text) == "{}" {
		return err
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": map[string]string{doneAnnotation: string(text)}}})
	if err == nil {
		err = asStale(s.client.Patch(ctx, clone(s.object), client.RawPatch(types.MergePatchType, patch)))
	}
	if err == nil {
		s.stored = string(text)
	}
	return err
}

// hash covers the uid, so that a copy of the object and its annotations inherits nothing.
func (s *standalone) hash(name string) string {
	var step sidecar.Step
	if index := slices.IndexFunc(s.steps, func(step sidecar.Step) bool { return step.Name == name }); index >= 0 {
		step = s.steps[index]
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %q %q", s.object.GetUID(), s.revision, step.Version, step.Inputs))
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
