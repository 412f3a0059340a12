package controller

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	api "example.com/database-operator/api/v1"
	"kubectl-reconcile.dev/clients/go/steps"
)

// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=db.example.com,resources=databases/finalizers,verbs=update

func (r *DatabaseReconciler) pooler(ctx context.Context, db *api.Database) error {
	pooler := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: db.Namespace, Name: db.Name}}
	if db.Spec.Image == "" {
		return r.deleteOwned(ctx, db, pooler)
	}
	_, err := controllerutil.CreateOrUpdate(ctx, r.Client, pooler, func() error {
		setImage(pooler, db.Spec.Image)
		return controllerutil.SetControllerReference(db, pooler, r.Scheme())
	})
	if err != nil {
		return err
	}
	status := pooler.Status
	if status.ObservedGeneration < pooler.Generation || status.UpdatedReplicas < status.Replicas || status.AvailableReplicas == 0 {
		return steps.Waiting(fmt.Sprintf("the Deployment %s is not ready", pooler.Name))
	}
	return nil
}

// setImage keeps what the API server has defaulted, so that a pass with nothing to change writes nothing.
func setImage(pooler *appsv1.Deployment, image string) {
	labels, template := map[string]string{"db.example.com/pooler": pooler.Name}, &pooler.Spec.Template
	pooler.Spec.Selector, template.Labels = &metav1.LabelSelector{MatchLabels: labels}, labels
	if len(template.Spec.Containers) == 0 {
		template.Spec.Containers = []corev1.Container{{Name: "pooler"}}
	}
	template.Spec.Containers[0].Image = image
}

func (r *DatabaseReconciler) deleteOwned(ctx context.Context, db *api.Database, child client.Object) error {
	err := r.Get(ctx, client.ObjectKeyFromObject(child), child)
	if err == nil && metav1.IsControlledBy(child, db) {
		err = r.Delete(ctx, child)
	}
	return client.IgnoreNotFound(err)
}
