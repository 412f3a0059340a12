package controller

import (
	"context"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	clientfake "sigs.k8s.io/controller-runtime/pkg/client/fake"

	api "example.com/database-operator/api/v1"
	"kubectl-reconcile.dev/clients/go/sidecar"
	"kubectl-reconcile.dev/clients/go/sidecar/fake"
	"kubectl-reconcile.dev/clients/go/steps"
)

func TestRenameDropsTheOldDatabase(t *testing.T) {
	db, server := database("new"), &recorder{}
	cluster := clientfake.NewClientBuilder().WithObjects(db, secret()).WithStatusSubresource(db).Build()
	plans := &fake.Sidecar{Steps: []string{"database", "seed"}, Earlier: []client.Object{database("old")}}
	r := &DatabaseReconciler{Client: cluster, Server: server, Options: steps.Options{Sidecar: plans}}

	_, err := r.Steps().Run(t.Context(), db)

	must(t, err)
	server.expect(t, "create new", "seed new", "roles new", "password new", "drop old")
	if report := plans.LastReport(); report.Outcome != sidecar.OutcomeSucceeded {
		t.Errorf("reported %+v", report)
	}
}

func init() { utilruntime.Must(api.AddToScheme(scheme.Scheme)) }

func database(name string) *api.Database {
	return &api.Database{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "shop"},
		Spec:       api.DatabaseSpec{Name: name, PasswordSecret: "shop"},
	}
}

func secret() *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "shop"},
		Data:       map[string][]byte{"password": []byte("first")},
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// recorder is a Server that only keeps what it is asked to do.
type recorder struct {
	mutex  sync.Mutex
	calls  []string
	owners sync.Map
}

func (r *recorder) record(call string) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.calls = append(r.calls, call)
	return nil
}

// expect checks the calls since it was last called.
func (r *recorder) expect(t *testing.T, want ...string) {
	t.Helper()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !slices.Equal(r.calls, want) {
		t.Errorf("got the calls %q, want %q", r.calls, want)
	}
	r.calls = nil
}

func (r *recorder) Owner(_ context.Context, name string) (string, bool, error) {
	found, exists := r.owners.Load(name)
	owner, _ := found.(string)
	return owner, exists, nil
}

func (r *recorder) Create(_ context.Context, name, owner string) error {
	r.owners.Store(name, owner)
	return r.record("create " + name)
}

func (r *recorder) Drop(_ context.Context, name, _ string) error { return r.record("drop " + name) }

func (r *recorder) Seed(_ context.Context, name string, _ int64) error {
	return r.record("seed " + name)
}

func (r *recorder) Seeded(context.Context, string) (bool, error) { return false, nil }

func (r *recorder) SetRoles(_ context.Context, name, _ string, _ []api.Role) error {
	return r.record("roles " + name)
}

func (r *recorder) SetPassword(_ context.Context, name, _, _ string) error {
	return r.record("password " + name)
}
