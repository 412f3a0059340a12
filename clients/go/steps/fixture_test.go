package steps

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	clientfake "sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"kubectl-reconcile.dev/clients/go/sidecar"
	"kubectl-reconcile.dev/clients/go/sidecar/fake"
	"kubectl-reconcile.dev/clients/go/stamp"
)

// These tests have what is particular to Go. test/contract has the pass itself, and `npm run test:interop` runs it.

type thing struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Name string `json:"name"`
	} `json:"spec"`
	Status struct {
		Endpoint    string             `json:"endpoint,omitempty"`
		Conditions  []metav1.Condition `json:"conditions,omitempty"`
		LastApplied *stamp.Stamp       `json:"lastApplied,omitempty"`
	} `json:"status"`
}

func (o *thing) DeepCopyObject() runtime.Object {
	out := &thing{}
	check(recode(o, out))
	return out
}

func named(name string) *thing {
	o := &thing{ObjectMeta: metav1.ObjectMeta{Namespace: "prod", Name: "x", UID: "u1", Generation: 1}}
	o.Spec.Name = name
	return o
}

const finalizer = "example.com/cleanup"

var ctx = context.Background()

// fixture is an operator with the steps a, b and c. A step or "clean" does what `does` has for it.
type fixture struct {
	*Reconciler[*thing]
	t    *testing.T
	step map[string]*Step[*thing]
	does map[string]func(context.Context, *thing) error
	ran  []string
}

// setUp makes an operator with no sidecar if plans is nil.
func setUp(t *testing.T, plans *fake.Sidecar) *fixture {
	t.Setenv(sidecar.AddressVariable, "")
	scheme := runtime.NewScheme()
	scheme.AddKnownTypeWithName(schema.FromAPIVersionAndKind("example.com/v1", "Thing"), &thing{})
	cluster := clientfake.NewClientBuilder().WithScheme(scheme).WithObjects(named("now")).WithStatusSubresource(&thing{}).Build()
	options := Options{AllowNoSidecar: true}
	if plans != nil {
		options.Sidecar = plans
	}
	f := &fixture{
		Reconciler: For(cluster, &thing{}, options), t: t, step: map[string]*Step[*thing]{},
		does: map[string]func(context.Context, *thing) error{},
	}
	do := func(ctx context.Context, name, detail string, o *thing) error {
		f.ran = append(f.ran, name+detail)
		if does := f.does[name]; does != nil {
			return does(ctx, o)
		}
		return nil
	}
	for _, name := range []string{"a", "b", "c"} {
		f.step[name] = f.Step(name, func(ctx context.Context, o *thing) error { return do(ctx, name, Current(ctx).Progress, o) })
	}
	f.CleanUp(finalizer, func(ctx context.Context, o *thing, earlier []*thing) error {
		var names string
		for _, old := range earlier {
			names += ":" + old.Spec.Name
		}
		return do(ctx, "clean", names, o)
	})
	return f
}

// pass reconciles once, and checks what ran and how the pass ended: "ok", "requeue" or the error.
func (f *fixture) pass(ran, ending string) {
	f.t.Helper()
	f.ran = nil
	result, err := f.Reconcile(ctx, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(named(""))})
	got := map[bool]string{true: "requeue", false: "ok"}[result.RequeueAfter > 0]
	if err != nil {
		got = err.Error()
	}
	expect(f.t, strings.Join(f.ran, " ")+"; "+got, ran+"; "+ending)
}

// live is the stored object, or nil.
func (f *fixture) live() *thing {
	o := &thing{}
	if err := f.client.Get(ctx, client.ObjectKeyFromObject(named("")), o); err != nil {
		return nil
	}
	return o
}

func (f *fixture) expectConditions(want string) {
	f.t.Helper()
	var got []string
	for _, c := range f.live().Status.Conditions {
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s=%s %s %s", c.Type, c.Status, c.Reason, c.Message)))
	}
	expect(f.t, strings.Join(got, ", "), want)
}

// expectReports checks the reports since it was last called, as JSON without quotes.
func expectReports(t *testing.T, plans *fake.Sidecar, want ...string) {
	t.Helper()
	var got []string
	for _, report := range plans.Reports {
		data, _ := json.Marshal(report)
		got = append(got, strings.NewReplacer(`"outcome":`, "", `"`, "", "{", "", "}", "").Replace(string(data)))
	}
	expect(t, strings.Join(got, " | "), strings.Join(want, " | "))
	plans.Reports = nil
}

func expect[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
