package steps

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"kubectl-reconcile.dev/clients/go/sidecar"
)

func (p *pass[T]) runCleanUp(ctx context.Context) error {
	if !p.plan.HasWork() {
		return nil
	}
	if err := p.awaitOperations(ctx); err != nil || p.cleanUp == nil || p.plan.EditHeld {
		return err
	}
	// What an old leader makes after the clean-up would stay for good.
	if slices.ContainsFunc(p.plan.Unfinished, func(other sidecar.Unfinished) bool { return other.MayRunFor > 0 }) {
		return Waiting("another replica may still be working on this object")
	}
	earlier := p.earlierSpecs(ctx)
	if len(earlier) == 0 {
		return nil
	}
	stop, err := p.checkpointSoon(ctx)
	if err != nil {
		return err
	}
	defer stop()
	ctx = context.WithValue(ctx, runningKey{}, runningStep{planned: sidecar.PlannedStep{Progress: p.plan.Progress}})
	err = p.call(ctx, func() error { return p.cleanUp(ctx, p.stored.current, earlier) })
	// Nobody can edit their way out of a deletion, so it is always retried.
	if p.plan.Action == sidecar.Delete && isTerminal(err) {
		return errors.New(err.Error())
	}
	return err
}

// earlierSpecs has each once. Failing for one that cannot be read would block this object, and its deletion, for good.
// It is reported as uncleaned, and the sidecar keeps it for a release that can read it.
func (p *pass[T]) earlierSpecs(ctx context.Context) (earlier []T) {
	for _, view := range p.plan.Views() {
		// In a deletion, the object itself stands for its own spec.
		if view.ID != "" && view.ID == p.plan.CurrentID {
			continue
		}
		object := clone(p.object)
		if err := view.Into(object); err != nil {
			log.FromContext(ctx).Error(err, fmt.Sprintf("Not cleaning up after an earlier %s spec, so what it made may remain", view.APIVersion))
			if view.ID != "" && !slices.Contains(p.uncleaned, view.ID) {
				p.uncleaned = append(p.uncleaned, view.ID)
			}
			continue
		}
		object.SetNamespace(p.original.GetNamespace())
		object.SetName(p.original.GetName())
		object.SetUID(p.original.GetUID())
		if !slices.ContainsFunc(earlier, func(other T) bool { return reflect.DeepEqual(other, object) }) {
			earlier = append(earlier, object)
		}
	}
	if p.plan.Action == sidecar.Delete {
		earlier = append(earlier, clone(p.original))
	}
	return earlier
}
