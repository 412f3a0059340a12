// Runs the controller that setUp adds. It is built together with either operator.go or release.go.
package main

import (
	"errors"
	"flag"
	"log"

	"example.com/bucket-operator/api"
	"k8s.io/client-go/kubernetes/scheme"
	"kubectl-reconcile.dev/clients/go/sidecar"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

var address = flag.String("sidecar", "", "the sidecar's address")

func main() {
	flag.Parse()
	ctrl.SetLogger(zap.New())
	log.Fatal(run())
}

func run() error {
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Metrics: metrics.Options{BindAddress: "0"}})
	if err := errors.Join(err, api.SchemeBuilder.AddToScheme(scheme.Scheme)); err != nil {
		return err
	}
	plans, err := sidecar.New(mgr.GetScheme(), sidecar.Options{Address: *address})
	if err != nil {
		return err
	}
	if err := setUp(mgr, plans); err != nil {
		return err
	}
	return mgr.Start(ctrl.SetupSignalHandler())
}
