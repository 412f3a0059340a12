package stamp

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
)

func object(generation int, spec string) json.RawMessage {
	return fmt.Appendf(nil, `{"metadata": {"generation": %d}, "spec": %s}`, generation, spec)
}

// The hashes are from fieldHash in lib/api/stamp-fields.ts.
func TestFieldsHashAsInTheSidecar(t *testing.T) {
	for value, hash := range map[string]string{
		`"shop"`:                             "690848f6824adb47",
		`9007199254740993`:                   "a1c367c29158357e",
		`[1.5,1e+21,1e-7,null,true]`:         "14548a0b99884940",
		`{"b":{},"a":[],"10":1,"9":","}`:     "8e93b215b829284c",
		`"<&>\u2028\u0001\u007f\b\f\n\"\\é"`: "943b150cab0f2301",
		`{"\ufb33":1,"\ud83d\ude00":2}`:      "ec4e7d8c2963caa3",
	} {
		applied := &Stamp{Generation: 1, Fields: map[string]string{"x": hash}}
		if fields, known := applied.Waiting(object(2, `{"x": `+value+"}")); !known || len(fields) > 0 {
			t.Errorf("%s does not hash to %s", value, hash)
		}
	}
}

func TestWaitingListsChangedAddedAndRemovedFields(t *testing.T) {
	applied := &Stamp{Generation: 1, Fields: map[string]string{"name": fieldHash("a"), "size": fieldHash(json.Number("1"))}}
	applied.Fields["metadata.labels.tier"] = fieldHash("gold")
	for _, test := range []struct {
		generation int
		spec       string
		want       []string
	}{
		{1, `{"name": "a", "size": 1, "redacted": 1}`, nil},
		{2, `{"name": "a", "size": 2}`, []string{"size"}},
		{2, `{"size": 1, "added": 1}`, []string{"added", "name"}},
		{1, `{"name": "restored", "size": 1}`, []string{"name"}},
	} {
		if got, _ := applied.Waiting(object(test.generation, test.spec)); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.spec, got, test.want)
		}
	}
}

func TestAStampWithoutFieldsKnowsNothing(t *testing.T) {
	for _, applied := range []*Stamp{nil, {Generation: 1}} {
		if _, known := applied.Waiting(object(1, "{}")); known {
			t.Errorf("%v claims to know", applied)
		}
	}
}

func TestDeepCopySharesNothing(t *testing.T) {
	applied := &Stamp{Fields: map[string]string{"name": "1"}}
	applied.DeepCopy().Fields["name"] = "2"
	if applied.Fields["name"] != "1" || (*Stamp)(nil).DeepCopy() != nil {
		t.Error("the copy is not deep")
	}
}
