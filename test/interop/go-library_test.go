// What the tests in clients/go cannot cover, as they have no priority queue and no real sidecar.
// go.test.ts runs this file in the module of examples/go, with a cluster that has the example's CRD.
package library

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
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
	ctx, cluster := t.Context(), startSidecar(t, "library", "default")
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
	must(t, cluster.Create(ctx, db))
	request := reconcile.Request{NamespacedName: client.ObjectKeyFromObject(db)}
	pass := func(patch, want string) {
		t.Helper()
		ran = nil
		must(t, cluster.Patch(ctx, db, client.RawPatch("application/merge-patch+json", []byte(patch))))
		_, err := s.Reconcile(ctx, request)
		must(t, err)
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
	must(t, cluster.Delete(ctx, db))
	pass(`{}`, "")
	clear(running)
	pass(`{}`, "")
	if err := cluster.Get(ctx, request.NamespacedName, db); err == nil {
		t.Error("the finalizer is still there")
	}
}

func TestAShardLeavesOtherObjectsAloneWhateverWakesIt(t *testing.T) {
	const namespace = "shards"
	ctx, cluster := t.Context(), startSidecar(t, "shard", namespace)
	named := func(name, shard string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"shard": shard}}
	}
	must(t, cluster.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))
	secret := &corev1.Secret{ObjectMeta: named("shared", ""), StringData: map[string]string{"password": "first"}}
	spec := api.DatabaseSpec{Name: "shard", PasswordSecret: "shared"}
	theirs, ours := &api.Database{ObjectMeta: named("a", "theirs"), Spec: spec}, &api.Database{ObjectMeta: named("b", "ours"), Spec: spec}
	for _, object := range []client.Object{secret, theirs, ours} {
		must(t, cluster.Create(ctx, object))
	}

	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Metrics: metrics.Options{BindAddress: "0"}})
	must(t, err)
	var mutex sync.Mutex
	var ran []string
	s := steps.For(mgr.GetClient(), &api.Database{}, steps.Options{})
	s.Step("password", func(_ context.Context, db *api.Database) error {
		mutex.Lock()
		defer mutex.Unlock()
		ran = append(ran, db.Name)
		return nil
	}).InputFrom("secret", &corev1.Secret{}, func(db *api.Database) string { return db.Spec.PasswordSecret })
	shard := predicate.NewPredicateFuncs(func(object client.Object) bool { return object.GetLabels()["shard"] == "ours" })
	must(t, s.Builder(mgr, shard).Complete(s))
	go mgr.Start(ctx)
	expect := func(want ...string) {
		t.Helper()
		var got []string
		must(t, wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
			mutex.Lock()
			defer mutex.Unlock()
			got = slices.Clone(ran)
			return len(got) >= len(want), nil
		}))
		if !slices.Equal(got, want) {
			t.Fatalf("ran for %q, want %q", got, want)
		}
	}
	patch := func(object client.Object, text string) {
		must(t, cluster.Patch(ctx, object, client.RawPatch("application/merge-patch+json", []byte(text))))
	}
	expect("b")
	patch(secret, `{"stringData": {"password": "second"}}`)
	expect("b", "b")
	// As a requeue from before the object left the shard.
	_, err = s.Reconcile(ctx, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(theirs)})
	must(t, err)
	expect("b", "b")
	patch(theirs, `{"metadata": {"labels": {"shard": "ours"}}}`)
	expect("b", "b", "a")
}

// startSidecar returns a client with no cache.
func startSidecar(t *testing.T, operator, namespace string) client.Client {
	config := ctrl.GetConfigOrDie()
	must(t, api.AddToScheme(scheme.Scheme))
	cluster, err := client.New(config, client.Options{})
	must(t, err)
	local, err := localsidecar.Start(t.Context(), config,
		"--operator", operator, "--track", "databases.db.example.com", "--watch-namespace", namespace, "--status", "off")
	must(t, err)
	t.Cleanup(local.Stop)
	t.Setenv(sidecar.AddressVariable, local.Address)
	return cluster
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
