package sidecar

import (
	"errors"
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiconversion "k8s.io/apimachinery/pkg/conversion"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/conversion"
)

// One kind in several versions, each with its own name for the same field.
type (
	base struct {
		metav1.TypeMeta   `json:",inline"`
		metav1.ObjectMeta `json:"metadata"`
	}
	hub struct {
		base   `json:",inline"`
		Bucket string `json:"bucket"`
	}
	alpha struct {
		base  `json:",inline"`
		Alpha *string `json:"alpha"`
	}
	beta struct {
		base `json:",inline"`
		Beta string `json:"beta"`
	}
	plain struct {
		base  `json:",inline"`
		Plain string `json:"plain"`
	}
)

func (o hub) DeepCopyObject() runtime.Object   { return &o }
func (o alpha) DeepCopyObject() runtime.Object { return &o }
func (o beta) DeepCopyObject() runtime.Object  { return &o }
func (o plain) DeepCopyObject() runtime.Object { return &o }

func (*hub) Hub() {}

func (o *alpha) ConvertTo(to conversion.Hub) error    { to.(*hub).Bucket = *o.Alpha; return nil }
func (o *alpha) ConvertFrom(conversion.Hub) error     { return errors.New("not needed") }
func (o *beta) ConvertTo(to conversion.Hub) error     { to.(*hub).Bucket = o.Beta; return nil }
func (o *beta) ConvertFrom(from conversion.Hub) error { o.Beta = from.(*hub).Bucket; return nil }

func planWith(t *testing.T, types map[string]runtime.Object, object client.Object, action, version, view string) *Plan {
	c := serve(t, answer(200, fmt.Sprintf(
		`{"action": %q, "attempt": "a", "previous": %s, "previousApiVersion": "example.com/%s"}`, action, view, version)))
	c.scheme = runtime.NewScheme()
	for version, object := range types {
		c.scheme.AddKnownTypeWithName(schema.FromAPIVersionAndKind("example.com/"+version, "Thing"), object)
	}
	expect(t, c.scheme.AddConversionFunc((*plain)(nil), (*beta)(nil), func(from, to any, _ apiconversion.Scope) error {
		to.(*beta).Beta = from.(*plain).Plain
		return nil
	}), nil)
	return must(c.Begin(ctx, object))
}

var withHub = map[string]runtime.Object{"v1": &hub{}, "v1alpha1": &alpha{}, "v1beta1": &beta{}}

func TestAViewOfAnotherVersionIsConverted(t *testing.T) {
	withFunction := map[string]runtime.Object{"v0": &plain{}, "v1beta1": &beta{}}
	for _, test := range []struct {
		how           string
		types         map[string]runtime.Object
		version, view string
	}{
		{"from the hub", withHub, "v1", `{"bucket": "old"}`},
		{"through the hub", withHub, "v1alpha1", `{"alpha": "old"}`},
		{"by a registered function", withFunction, "v0", `{"plain": "old"}`},
		{"as it is, when the old type is gone", withHub, "v0", `{"beta": "old"}`},
	} {
		earlier := &beta{}
		err := planWith(t, test.types, &beta{}, "update", test.version, test.view).Previous.Into(earlier)
		if err != nil || earlier.Beta != "old" {
			t.Errorf("%s: got %q, %v", test.how, earlier.Beta, err)
		}
	}
	earlier := &hub{}
	expect(t, planWith(t, withHub, &hub{}, "update", "v1beta1", `{"beta": "old"}`).Previous.Into(earlier), nil)
	expect(t, earlier.Bucket, "old")
}

func TestAViewThatCannotBeDecodedNeverBlocksADeletion(t *testing.T) {
	for version, view := range map[string]string{"v0": `{"plain": "old"}`, "v1alpha1": `{}`, "v1": `{"bucket": 1}`} {
		err := planWith(t, withHub, &hub{}, "update", version, view).Earlier()[0].Into(&hub{})
		expect(t, err != nil, true)
		expect(t, errors.Is(err, ErrOtherVersion), version != "v1")
		expect(t, len(planWith(t, withHub, &hub{}, "delete", version, view).Earlier()), 0)
	}
	expect(t, len(planWith(t, withHub, &hub{}, "delete", "v1beta1", `{"beta": "old"}`).Earlier()), 1)
}
