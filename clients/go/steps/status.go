package steps

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-reconcile.dev/clients/go/stamp"
)

// readiness is what the conditions say. Its message must be one that the sidecar has masked.
type readiness struct {
	reason, message string
	stamp           *stamp.Stamp
}

// writeStatus writes, at once, those of the conditions, observedGeneration and the stamp that the type has.
func (p *pass[T]) writeStatus(ctx context.Context, ready readiness) error {
	if p.options.SkipStatus {
		return nil
	}
	generation, version := p.original.GetGeneration(), p.stored.live.GetResourceVersion()
	err := p.stored.patchStatus(ctx, func(live fields) (fields, error) {
		status := statusOf(p.stored.live)
		conditions, _ := status["conditions"].([]any)
		status["conditions"], status["observedGeneration"] = setConditions(conditions, ready, generation), generation
		if ready.stamp != nil {
			status["lastApplied"] = ready.stamp
		}
		// Decoding drops the fields that the type lacks.
		after := clone(p.object)
		if untyped, ok := any(after).(*unstructured.Unstructured); ok {
			untyped.Object["status"] = status
		} else if err := recode(fields{"status": status}, after); err != nil {
			return nil, fmt.Errorf("the status of %T cannot hold standard conditions (%w): set Options.SkipStatus", after, err)
		}
		return mergePatch(live, statusOf(after)), nil
	})
	// As any write does, so that the caller of Run can write again.
	if err == nil && p.stored.live.GetResourceVersion() != version {
		reflect.ValueOf(p.stored.current).Elem().Set(reflect.ValueOf(p.stored.live).Elem())
	}
	return client.IgnoreNotFound(err)
}

// resultsPatch makes in live the changes from before to after. Conditions count one by one, so others' are kept.
func resultsPatch(before, after, live fields) fields {
	patch := mergePatch(before, after)
	// A step that updates its object gets the sidecar's newest stamp, and must not write it back later.
	delete(patch, "lastApplied")
	if _, changed := patch["conditions"]; !changed {
		return patch
	}
	withType := func(status fields, name string) []any {
		return slices.DeleteFunc(conditionsOf(status), func(other any) bool { return !hasType(name)(other) })
	}
	isChanged := func(condition any) bool {
		name := textAt(condition, "type")
		return !slices.EqualFunc(withType(before, name), withType(after, name), reflect.DeepEqual)
	}
	changed := slices.DeleteFunc(conditionsOf(after), func(condition any) bool { return !isChanged(condition) })
	patch["conditions"] = append(slices.DeleteFunc(conditionsOf(live), isChanged), changed...)
	return patch
}

func mergePatch(before, after fields) fields {
	patch := fields{}
	for key, old := range before {
		if old != nil && after[key] == nil {
			patch[key] = nil
		}
	}
	for key, next := range after {
		oldFields, wasObject := before[key].(fields)
		nextFields, isObject := next.(fields)
		switch {
		case reflect.DeepEqual(before[key], next):
		case wasObject && isObject:
			patch[key] = mergePatch(oldFields, nextFields)
		default:
			patch[key] = next
		}
	}
	return patch
}

// setConditions follows kstatus: Reconciling and Stalled are there only while they are true.
func setConditions(conditions []any, ready readiness, generation int64) []any {
	set := func(name, status string) {
		condition := fields{
			"type": name, "status": status, "reason": ready.reason, "message": fmt.Sprintf("%.1024s", ready.message),
			"observedGeneration": generation, "lastTransitionTime": time.Now().UTC().Format(time.RFC3339),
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
	applied, stalled := ready.reason == "Applied", ready.reason == "Stalled"
	set("Ready", map[bool]string{true: "True", false: "False"}[applied])
	for name, isTrue := range map[string]bool{"Reconciling": !applied && !stalled, "Stalled": stalled} {
		if isTrue {
			set(name, "True")
		} else {
			conditions = slices.DeleteFunc(conditions, hasType(name))
		}
	}
	return conditions
}

// statusOf is a copy of the object's status, as JSON has it.
func statusOf(object client.Object) fields {
	var content struct {
		Status fields `json:"status"`
	}
	// An object that came from the API server can be encoded, and a status that is no object counts as none.
	_ = recode(object, &content)
	return orEmpty(content.Status)
}

func conditionsOf(status fields) []any {
	conditions, _ := status["conditions"].([]any)
	return append([]any{}, conditions...)
}

func hasType(name string) func(any) bool {
	return func(condition any) bool { return textAt(condition, "type") == name }
}

func textAt(condition any, key string) string {
	object, _ := condition.(fields)
	text, _ := object[key].(string)
	return text
}

func recode(from, to any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return kjson.Unmarshal(data, to)
}
