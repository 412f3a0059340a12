// An operator for the PostgreSQL server that PGHOST and the other PG variables name.
package main

import (
	"errors"
	"flag"
	"os"

	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	api "example.com/database-operator/api/v1"
	"example.com/database-operator/internal/controller"
	"example.com/database-operator/internal/postgres"
	"kubectl-reconcile.dev/clients/go/steps"
)

var (
	namespace      = flag.String("namespace", "", "the one namespace to watch (default: all)")
	allowNoSidecar = flag.Bool("allow-no-sidecar", false, "work alone if the pod has no sidecar")
)

func main() {
	flag.Parse()
	ctrl.SetLogger(zap.New())
	if err := run(); err != nil {
		ctrl.Log.Error(err, "The operator stopped")
		os.Exit(1)
	}
}

func run() error {
	options := ctrl.Options{Metrics: metrics.Options{BindAddress: "0"}}
	if *namespace != "" {
		options.Cache.DefaultNamespaces = map[string]cache.Config{*namespace: {}}
	}
	config, err := ctrl.GetConfig()
	if err := errors.Join(err, api.AddToScheme(scheme.Scheme)); err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(config, options)
	if err != nil {
		return err
	}
	reconciler := &controller.DatabaseReconciler{
		Client:  mgr.GetClient(),
		Server:  postgres.Server{},
		Options: steps.Options{AllowNoSidecar: *allowNoSidecar},
	}
	if err := reconciler.SetupWithManager(mgr); err != nil {
		return err
	}
	return mgr.Start(ctrl.SetupSignalHandler())
}
