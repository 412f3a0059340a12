// Package controller reconciles Databases.
package controller

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "example.com/database-operator/api/v1"
	"kubectl-reconcile.dev/clients/go/steps"
)

// +kubebuilder:rbac:groups=db.example.com,resources=databases,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=db.example.com,resources=databases/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch

// DatabaseReconciler keeps a PostgreSQL server as the Databases say.
type DatabaseReconciler struct {
	client.Client
	Server  Server
	Options steps.Options
}

func (r *DatabaseReconciler) Steps() *steps.Reconciler[*api.Database] {
	s := steps.For(r.Client, &api.Database{}, r.Options)
	s.Step("database", r.ensure).On("spec.name").Always()
	s.Step("seed", r.seed).On("spec.name", "spec.seedRows").NeverResync().DoneIf(r.seeded)
	s.Step("roles", r.roles).On("spec.name", "spec.roles").Version("2")
	s.Step("password", r.password).On("spec.name", "spec.roles[*].name", "spec.passwordSecret").
		InputFrom("secret", &corev1.Secret{}, func(db *api.Database) string { return db.Spec.PasswordSecret })
	s.Step("pooler", r.pooler).On("spec.image").Always().Disruptive()
	s.Ignore("spec.description", "spec.retain")
	s.CleanUp("db.example.com/cleanup", r.sweep)
	return s
}

func (r *DatabaseReconciler) SetupWithManager(mgr ctrl.Manager) error {
	s := r.Steps()
	return s.Builder(mgr).Owns(&appsv1.Deployment{}).Complete(s)
}
