// What the tests in clients/go cannot cover, as they have no priority queue and no real sidecar.
// go.test.ts runs this file in the module of examples/go, with a cluster that has the example's CRD.
package library

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "example.com/database-operator/api/v1"
	"kubectl-reconcile.dev/clients/go/localsidecar"
	"kubectl-reconcile.dev/clients/go/sidecar"
	"kubectl-reconcile.dev/clients/go/steps"
)

func TestObjectsThatNeedNoWorkAreAnnouncedAtLowPriority(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		io.WriteString(w, `{"name": "idle", "reasons": []} {"name": "edited", "reasons": ["edited"]}`)
	}))
	defer server.Close()
	named := func(name string) *corev1.Node { return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}} }
	cache := fake.NewClientBuilder().WithObjects(named("idle"), named("edited")).Build()
	queue := priorityqueue.New[reconcile.Request]("test")
	defer queue.ShutDown()
	plans, err := sidecar.New(cache.Scheme(), sidecar.Options{Address: server.Listener.Addr().String()})
	if err == nil {
		err = plans.Source(cache, &corev1.Node{}).Start(t.Context(), queue)
	}
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		request, priority, _ := queue.GetWithPriority()
		if want := map[string]int{"idle": handler.LowPriority}[request.Name]; priority != want {
			t.Errorf("%s has the priority %d, want %d", request.Name, priority, want)
		}
	}
}

func TestOperationsPausesAndAnnotationsWithTheRealSidecar(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, config := t.Context(), ctrl.GetConfigOrDie()
	must(api.AddToScheme(scheme.Scheme))
	cluster, err := client.New(config, client.Options{})
	must(err)
	local, err := localsidecar.Start(ctx, config, "--operator", "library", "--track", "databases.db.example.com", "--status", "off")
	must(err)
	defer local.Stop()
	t.Setenv(sidecar.AddressVariable, local.Address)

	var ran []string
	running := map[string]bool{}
	s := steps.For(cluster, &api.Database{}, steps.Options{})
	s.Step("resize", func(ctx context.Context, db *api.Database) error {
		if ended := steps.Current(ctx).Progress; ended != "" {
			ran = append(ran, "check "+ended)
			return nil
		}
		id := fmt.Sprint(db.Spec.SeedRows)
		ran, running[id] = append(ran, "start "+id), true
		return steps.Pending(id)
	}).On("spec.seedRows")
	tag := s.Step("tag", func(context.Context, *api.Database) error {
		ran = append(ran, "tag")
		return nil
	}).On(`metadata.annotations["example.com/tag"]`)
	s.CleanUp("example.com/cleanup", func(context.Context, *api.Database, []*api.Database) error { return nil })
	s.Poll(func(_ context.Context, _ *api.Database, id string) (bool, error) { return running[id], nil })

	db := &api.Database{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "library"}}
	db.Spec = api.DatabaseSpec{Name: "library", PasswordSecret: "none", SeedRows: 1}
	must(cluster.Create(ctx, db))
	request := reconcile.Request{NamespacedName: client.ObjectKeyFromObject(db)}
	pass := func(patch, want string) {
		t.Helper()
		ran = nil
		must(cluster.Patch(ctx, db, client.RawPatch("application/merge-patch+json", []byte(patch))))
		_, err := s.Reconcile(ctx, request)
		must(err)
		if got := strings.Join(ran, ", "); got != want {
			t.Fatalf("after %s: ran %q, want %q", patch, got, want)
		}
	}
	pass(`{}`, "start 1")
	pass(`{}`, "")
	clear(running)
	pass(`{}`, "check 1, tag")
	pass(`{"metadata": {"annotations": {"example.com/tag": "a"}}}`, "tag")

	// A release names more fields: one that has no value, and then one that has.
	tag.On("spec.roles")
	pass(`{}`, "")
	tag.On("spec.name")
	pass(`{}`, "tag")

	// The edit is undone while its operation runs.
	pass(`{"spec": {"seedRows": 2}}`, "start 2")
	pass(`{"spec": {"seedRows": 1}}`, "")
	pass(`{}`, "")
	clear(running)
	pass(`{}`, "start 1")
	clear(running)
	pass(`{}`, "check 1")

	pass(`{"metadata": {"annotations": {"kubectl-reconcile.dev/paused": "true"}}, "spec": {"seedRows": 3}}`, "")
	pass(`{"metadata": {"annotations": {"kubectl-reconcile.dev/paused": null}}}`, "start 3")

	// The object stays until the operation has ended.
	must(cluster.Delete(ctx, db))
	pass(`{}`, "")
	clear(running)
	pass(`{}`, "")
	if err := cluster.Get(ctx, request.NamespacedName, db); err == nil {
		t.Error("the finalizer is still there")
	}
}
