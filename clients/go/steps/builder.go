package steps

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// Builder is ctrl.NewControllerManagedBy(mgr).For(object), with watches on the sidecar and on the objects
// of [Step.InputFrom]. Status writes do not wake it. Add your own watches and options, and call Complete.
// The predicates, if any, must also pass for an event of the object.
func (r *Reconciler[T]) Builder(mgr manager.Manager, predicates ...predicate.Predicate) *builder.Builder {
	b := builder.ControllerManagedBy(mgr)
	err := r.check()
	if r.options.Sidecar == nil {
		mgr.GetLogger().Info("Running without a sidecar, so nothing is cleaned up after earlier specs")
		b.For(r.object, builder.WithPredicates(append(predicates, predicate.Funcs{UpdateFunc: edited})...))
	} else {
		b.For(r.object, builder.WithPredicates(append(predicates, predicate.GenerationChangedPredicate{})...))
		b.WatchesRawSource(r.options.Sidecar.Source(mgr.GetCache(), r.object))
	}
	for _, step := range r.steps {
		for _, input := range step.inputs {
			if input.kind != nil {
				// Another controller in this manager may index the same kind.
				index := fmt.Sprintf("steps/%p/%s", step, input.name)
				err = errors.Join(err, r.watchInput(mgr, b, input, index))
			}
		}
	}
	if err != nil {
		// A builder has no way to fail Complete, but a source can fail the manager's start.
		b.WatchesRawSource(source.Func(func(context.Context, workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			return err
		}))
	}
	return b
}

// edited stands in for the sidecar, which announces an edit to a label or annotation that a step names.
func edited(update event.UpdateEvent) bool {
	annotations := func(object client.Object) map[string]string {
		others := maps.Clone(object.GetAnnotations())
		delete(others, doneAnnotation)
		return others
	}
	before, after := update.ObjectOld, update.ObjectNew
	isResync := before.GetResourceVersion() == after.GetResourceVersion()
	return isResync || before.GetGeneration() != after.GetGeneration() ||
		!maps.Equal(before.GetLabels(), after.GetLabels()) || !maps.Equal(annotations(before), annotations(after))
}

func (r *Reconciler[T]) watchInput(mgr manager.Manager, b *builder.Builder, input input[T], index string) error {
	empty, err := r.newList()
	if err != nil {
		return err
	}
	b.Watches(input.kind, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) (users []reconcile.Request) {
		list := empty.DeepCopyObject().(client.ObjectList)
		err := mgr.GetCache().List(ctx, list, client.InNamespace(changed.GetNamespace()), client.MatchingFields{index: changed.GetName()})
		err = errors.Join(err, meta.EachListItem(list, func(item runtime.Object) error {
			users = append(users, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(item.(client.Object))})
			return nil
		}))
		if err != nil {
			log.FromContext(ctx).Error(err, "Cannot find the objects that use an input", "input", input.name)
		}
		return users
	}))
	return mgr.GetFieldIndexer().IndexField(context.Background(), r.object, index, func(object client.Object) []string {
		return []string{input.nameOf(object.(T))}
	})
}

func (r *Reconciler[T]) newList() (runtime.Object, error) {
	kind, err := r.client.GroupVersionKindFor(r.object)
	if err != nil {
		return nil, err
	}
	kind.Kind += "List"
	if _, ok := any(r.object).(*unstructured.Unstructured); ok {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind)
		return list, nil
	}
	return r.client.Scheme().New(kind)
}
