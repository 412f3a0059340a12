package steps

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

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
//
// The predicates, if any, must also pass for an event of the object. They choose this operator's objects too, as for
// a shard: nothing is done for one that a predicate refuses both as created and as unchanged, whatever woke it.
// The builder's own WithEventFilter cannot do that.
func (r *Reconciler[T]) Builder(mgr manager.Manager, predicates ...predicate.Predicate) *builder.Builder {
	b := builder.ControllerManagedBy(mgr)
	err := r.check()
	r.predicates = predicates
	wakeFor := func(change predicate.Predicate) builder.Predicates {
		// The sidecar does not announce an object again because it has moved to this shard.
		joined := predicate.Funcs{UpdateFunc: func(update event.UpdateEvent) bool { return !r.admits(update.ObjectOld) }}
		return builder.WithPredicates(predicate.And(predicates...), predicate.Or(change, joined))
	}
	if r.options.Sidecar == nil {
		mgr.GetLogger().Info("Running without a sidecar, so nothing is cleaned up after earlier specs")
		b.For(r.object, wakeFor(predicate.Funcs{UpdateFunc: edited}))
	} else {
		b.For(r.object, wakeFor(predicate.GenerationChangedPredicate{}))
		b.WatchesRawSource(r.options.Sidecar.Source(admitted{mgr.GetCache(), r.admits}, r.object))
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

// admits asks about two events, because a predicate that only filters events, such as one that ignores
// creations or wants a changed label, refuses one of them for every object.
func (r *Reconciler[T]) admits(object client.Object) bool {
	return !slices.ContainsFunc(r.predicates, func(p predicate.Predicate) bool {
		return !p.Create(event.CreateEvent{Object: object}) && !p.Update(event.UpdateEvent{ObjectOld: object, ObjectNew: object})
	})
}

// admitted is a cache that lacks the objects of other shards.
type admitted struct {
	client.Reader
	admits func(client.Object) bool
}

func (a admitted) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	err := a.Reader.Get(ctx, key, object, options...)
	if err == nil && !a.admits(object) {
		return errors.New("a predicate refuses the object")
	}
	return err
}

// edited stands in for the sidecar, which announces an edit to a label or annotation that a step names.
func edited(update event.UpdateEvent) bool {
	annotations := func(object client.Object) map[string]string {
		others := maps.Clone(object.GetAnnotations())
		delete(others, memoryAnnotation)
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
			if user := item.(client.Object); r.admits(user) {
				users = append(users, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(user)})
			}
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
