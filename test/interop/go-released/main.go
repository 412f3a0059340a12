// A Bucket operator written by the first release's guide, with Begin, Finish and groups. Its cloud is a folder.
// It proves that such operators keep working, so change it only as CHANGELOG.md tells their authors to.
package main

import (
	"errors"
	"flag"
	"os"
	"time"

	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"example.com/bucket-operator/api"
	"example.com/bucket-operator/cloud"
	"kubectl-reconcile.dev/clients/go/sidecar"
)

var (
	cloudFolder   = flag.String("cloud", "cloud", "the folder that stands in for the cloud")
	operationTime = flag.Duration("operation-time", 2*time.Second, "how long a change of storage takes")
	namespace     = flag.String("namespace", "", "the one namespace to watch and to elect a leader in")
	leaderElect   = flag.Bool("leader-elect", false, "let only one replica work at a time")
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
	options := ctrl.Options{
		Metrics:                       metrics.Options{BindAddress: "0"},
		LeaderElection:                *leaderElect,
		LeaderElectionID:              "bucket-operator.demo.example.com",
		LeaderElectionNamespace:       *namespace,
		LeaderElectionReleaseOnCancel: true,
	}
	if *namespace != "" {
		options.Cache.DefaultNamespaces = map[string]cache.Config{*namespace: {}}
	}
	config, err := ctrl.GetConfig()
	if err := errors.Join(err, api.SchemeBuilder.AddToScheme(scheme.Scheme)); err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(config, options)
	if err != nil {
		return err
	}
	plans, err := sidecar.New(mgr.GetScheme(), sidecar.Options{})
	if err != nil {
		return err
	}
	reconciler := &BucketReconciler{
		Client:  mgr.GetClient(),
		Sidecar: plans,
		Cloud:   cloud.Cloud{Root: *cloudFolder, OperationTime: *operationTime},
	}
	if err := reconciler.SetupWithManager(mgr); err != nil {
		return err
	}
	return mgr.Start(ctrl.SetupSignalHandler())
}
