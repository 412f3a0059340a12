package steps

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-reconcile.dev/clients/go/sidecar"
	"kubectl-reconcile.dev/clients/go/stamp"
)

// writeStatus writes, at once, what the steps set in status, the conditions, observedGeneration and the
// stamp. Of the last three it writes those that the type has.
func (p *pass[T]) writeStatus(ctx context.Context, report sidecar.Report, applied *stamp.Stamp) error {
	if p.options.SkipStatus {
		return nil
	}
	generation := p.original.GetGeneration()
	err := p.patchStatus(ctx, p.original, p.current, report, applied)
	if !apierrors.IsConflict(err) {
		return client.IgnoreNotFound(err)
	}
	// The sidecar writes status during a slow step, so a conflict is common. No later pass would repeat
	// what a finished step has set, so that part goes without a lock. The reply is the live object.
	live := clone(p.current)
	live.SetResourceVersion(p.original.GetResourceVersion())
	// With a uid in it, the patch is refused by a new object of the same name.
	base := clone(p.original)
	base.SetUID("")
	if err := p.client.Status().Patch(ctx, live, client.MergeFrom(base)); err != nil {
		return asStale(err)
	}
	if live.GetGeneration() != generation {
		return errStale
	}
	return asStale(p.patchStatus(ctx, live, live, report, applied))
}

func (p *pass[T]) patchStatus(ctx context.Context, before, current T, report sidecar.Report, applied *stamp.Stamp) error {
	var old, content, kept map[string]any
	if err := recode(current, &content); err != nil {
		return err
	}
	status, _ := content["status"].(map[string]any)
	if status == nil {
		status = map[string]any{}
	}
	conditions, _ := status["conditions"].([]any)
	generation := p.original.GetGeneration()
	status["conditions"], status["observedGeneration"] = setConditions(conditions, report, generation), generation
	if applied != nil {
		status["lastApplied"] = applied
	}
	content["status"] = status
	// Decoding drops the fields that the type lacks.
	after := reflect.New(reflect.TypeOf(current).Elem()).Interface().(T)
	if err := recode(content, after); err != nil {
		return fmt.Errorf("the status of %T cannot hold standard conditions (%w): set Options.SkipStatus", after, err)
	}
	if err := recode([]T{before, after}, &[]any{&old, &kept}); err != nil || reflect.DeepEqual(old["status"], kept["status"]) {
		return err
	}
	if err := p.client.Status().Patch(ctx, after, lockedPatch(before)); err != nil {
		return err
	}
	// As any write does, so that the caller of Run can write again.
	reflect.ValueOf(p.current).Elem().Set(reflect.ValueOf(after).Elem())
	return nil
}

// setConditions follows kstatus: Reconciling and Stalled are there only while they are true.
func setConditions(conditions []any, report sidecar.Report, generation int64) []any {
	reason, abnormal := "Failed", "Reconciling"
	switch {
	case report.Outcome == sidecar.OutcomeSucceeded:
		reason, abnormal = "Applied", ""
	case report.Outcome == sidecar.OutcomePending:
		reason = "Progressing"
	case report.Terminal:
		reason, abnormal = "Stalled", "Stalled"
	}
	message := report.Message
	if report.Step != "" {
		message = fmt.Sprintf("step %s: %s", report.Step, message)
	}
	set := func(name, status string) {
		condition := map[string]any{
			"type": name, "status": status, "reason": reason, "message": message, "observedGeneration": generation,
			"lastTransitionTime": time.Now().UTC().Format(time.RFC3339),
		}
		index := slices.IndexFunc(conditions, hasType(name))
		if index < 0 {
			conditions = append(conditions, condition)
			return
		}
		if old := conditions[index]; textAt(old, "status") == status && textAt(old, "lastTransitionTime") != "" {
			condition["lastTransitionTime"] = textAt(old, "lastTransitionTime")
		}
		conditions[index] = condition
	}
	set("Ready", map[bool]string{true: "True", false: "False"}[abnormal == ""])
	for _, name := range []string{"Reconciling", "Stalled"} {
		if name == abnormal {
			set(name, "True")
		} else {
			conditions = slices.DeleteFunc(conditions, hasType(name))
		}
	}
	return conditions
}

func hasType(name string) func(any) bool {
	return func(condition any) bool { return textAt(condition, "type") == name }
}

func textAt(condition any, key string) string {
	fields, _ := condition.(map[string]any)
	text, _, _ := unstructured.NestedString(fields, key)
	return text
}

func recode(from, to any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return kjson.Unmarshal(data, to)
}
