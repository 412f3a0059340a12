package controller

import (
	"context"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	api "example.com/database-operator/api/v1"
	"kubectl-reconcile.dev/clients/go/localsidecar"
	"kubectl-reconcile.dev/clients/go/sidecar"
)

func TestAnEditRunsOnlyItsStep(t *testing.T) {
	environment := &envtest.Environment{CRDDirectoryPaths: []string{"../../config/crd"}}
	config, err := environment.Start()
	must(t, err)
	t.Cleanup(func() { must(t, environment.Stop()) })

	local, err := localsidecar.Start(t.Context(), config, "--operator", "test", "--track", "databases.db.example.com")
	must(t, err)
	t.Cleanup(local.Stop)
	t.Setenv(sidecar.AddressVariable, local.Address)

	db, server := database("shop"), &recorder{}
	cluster := startManager(t, config, server)
	must(t, cluster.Create(t.Context(), secret()))
	must(t, cluster.Create(t.Context(), db))
	waitUntilApplied(t, cluster, db)
	server.expect(t, "create shop", "seed shop", "roles shop", "password shop")

	before := db.DeepCopy()
	db.Spec.SeedRows = 10
	must(t, cluster.Patch(t.Context(), db, client.MergeFrom(before)))
	if fields, _ := db.Status.LastApplied.Waiting(db); !slices.Equal(fields, []string{"seedRows"}) {
		t.Errorf("%q wait", fields)
	}
	waitUntilApplied(t, cluster, db)
	server.expect(t, "seed shop")
}

// startManager runs the operator until the test ends, and returns a client with no cache.
func startManager(t *testing.T, config *rest.Config, server Server) client.Client {
	ctrl.SetLogger(zap.New())
	mgr, err := ctrl.NewManager(config, ctrl.Options{Metrics: metrics.Options{BindAddress: "0"}})
	must(t, err)
	must(t, (&DatabaseReconciler{Client: mgr.GetClient(), Server: server}).SetupWithManager(mgr))
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(t.Context()) }()
	t.Cleanup(func() { must(t, <-stopped) })
	cluster, err := client.New(config, client.Options{})
	must(t, err)
	return cluster
}

func waitUntilApplied(t *testing.T, cluster client.Client, db *api.Database) {
	t.Helper()
	must(t, wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		err := cluster.Get(ctx, client.ObjectKeyFromObject(db), db)
		return db.Status.LastApplied != nil && db.Status.LastApplied.Generation == db.Generation, err
	}))
}
