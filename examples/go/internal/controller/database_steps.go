package controller

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "example.com/database-operator/api/v1"
	"example.com/database-operator/internal/postgres"
	"kubectl-reconcile.dev/clients/go/steps"
)

// Server is a [postgres.Server], or a test's stand-in.
type Server interface {
	Owner(ctx context.Context, database string) (owner string, exists bool, err error)
	Create(ctx context.Context, database, owner string) error
	Drop(ctx context.Context, database, owner string) error
	Seed(ctx context.Context, database string, rows int64) error
	Seeded(ctx context.Context, database string) (bool, error)
	SetRoles(ctx context.Context, database, owner string, roles []api.Role) error
	SetPassword(ctx context.Context, database, owner, password string) error
}

func (r *DatabaseReconciler) ensure(ctx context.Context, db *api.Database) error {
	owner, exists, err := r.Server.Owner(ctx, db.Spec.Name)
	if err != nil || owner == ownerOf(db) {
		return err
	}
	if exists {
		return fmt.Errorf("the database %s belongs to someone else", db.Spec.Name)
	}
	// What the later steps made went with the database.
	if err := steps.Redo(ctx); err != nil {
		return err
	}
	return r.Server.Create(ctx, db.Spec.Name, ownerOf(db))
}

func (r *DatabaseReconciler) seed(ctx context.Context, db *api.Database) error {
	return r.Server.Seed(ctx, db.Spec.Name, db.Spec.SeedRows)
}

func (r *DatabaseReconciler) seeded(ctx context.Context, db *api.Database) (bool, error) {
	return r.Server.Seeded(ctx, db.Spec.Name)
}

func (r *DatabaseReconciler) roles(ctx context.Context, db *api.Database) error {
	err := r.Server.SetRoles(ctx, db.Spec.Name, ownerOf(db), db.Spec.Roles)
	if errors.Is(err, postgres.ErrPrivilege) {
		return reconcile.TerminalError(err)
	}
	return err
}

func (r *DatabaseReconciler) password(ctx context.Context, db *api.Database) error {
	var secret corev1.Secret
	if err := r.Get(ctx, client.ObjectKey{Namespace: db.Namespace, Name: db.Spec.PasswordSecret}, &secret); err != nil {
		return err
	}
	if len(secret.Data["password"]) == 0 {
		return reconcile.TerminalError(fmt.Errorf(`the Secret %s has no key "password"`, secret.Name))
	}
	return r.Server.SetPassword(ctx, db.Spec.Name, ownerOf(db), string(secret.Data["password"]))
}

func (r *DatabaseReconciler) sweep(ctx context.Context, db *api.Database, earlier []*api.Database) error {
	if db.Spec.Retain {
		return nil
	}
	for _, old := range earlier {
		if old.Spec.Name == db.Spec.Name && db.DeletionTimestamp == nil {
			continue
		}
		// Drop leaves a database that has another owner.
		if err := r.Server.Drop(ctx, old.Spec.Name, ownerOf(db)); err != nil {
			return err
		}
	}
	return nil
}

// ownerOf is not the uid, so that a Database restored from a backup finds its database again.
func ownerOf(db *api.Database) string { return client.ObjectKeyFromObject(db).String() }
