package main

import (
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/bucket-operator/api"
	"kubectl-reconcile.dev/clients/go/sidecar"
)

// apply is the costly part. With an error, the report does not count.
func (r *BucketReconciler) apply(bucket *api.Bucket, plan *sidecar.Plan) (sidecar.Report, error) {
	// An operation that still runs, even one for an abandoned spec, could undo what comes next.
	operations := []string{plan.Progress}
	for _, attempt := range plan.Unfinished {
		operations = append(operations, attempt.Progress)
	}
	for _, id := range operations {
		if id == "" {
			continue
		}
		if running, err := r.Cloud.Running(id); err != nil || running {
			return sidecar.Pending(plan.Progress), err
		}
	}
	if plan.Action != sidecar.Delete {
		if id, err := r.provision(bucket, plan); err != nil || id != "" {
			return sidecar.Pending(id), err
		}
	}
	return sidecar.Succeeded(), r.cleanUp(bucket, plan)
}

// provision returns the id of the operation that it started, if any.
func (r *BucketReconciler) provision(bucket *api.Bucket, plan *sidecar.Plan) (string, error) {
	spec := bucket.Spec
	// Even an Initial plan is no proof that nothing exists.
	owner, err := r.Cloud.OwnerOf(spec.Name)
	if err == nil && owner == "" {
		err = r.Cloud.Create(spec.Name, ownerOf(bucket))
	} else if err == nil && owner != ownerOf(bucket) {
		err = fmt.Errorf("the bucket %q belongs to %s", spec.Name, owner)
	}
	if err != nil {
		return "", err
	}
	// A new bucket needs every step, even if an earlier try got as far as creating it.
	isNew := owner == "" || slices.ContainsFunc(plan.Changes, func(c sidecar.Change) bool { return c.Path == "spec.name" })
	if isNew || plan.Needs("access") {
		var grants [][2]string
		for _, user := range spec.Users {
			grants = append(grants, [2]string{user.Name, user.Role})
		}
		if err := r.Cloud.SetAccess(spec.Name, grants); err != nil {
			return "", err
		}
	}
	if isNew || plan.Needs("storage") {
		return r.Cloud.SetStorage(spec.Name, spec.Tier, spec.RetentionDays)
	}
	return "", nil
}

// cleanUp removes the buckets that earlier specs may have made and that nothing needs any more.
func (r *BucketReconciler) cleanUp(bucket *api.Bucket, plan *sidecar.Plan) error {
	leftovers := map[string]bool{bucket.Spec.Name: true}
	for _, view := range plan.Earlier() {
		var earlier api.Bucket
		if err := view.Into(&earlier); err != nil {
			return err
		}
		leftovers[earlier.Spec.Name] = true
	}
	// An unfinished attempt may have had the current name.
	if plan.Action != sidecar.Delete {
		delete(leftovers, bucket.Spec.Name)
	}
	for name := range leftovers {
		// Begun does not mean created: the name may be someone else's.
		owner, err := r.Cloud.OwnerOf(name)
		if err == nil && owner == ownerOf(bucket) {
			err = r.Cloud.Remove(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ownerOf is not the uid, so that a Bucket restored from a backup finds its bucket again.
func ownerOf(bucket *api.Bucket) string { return client.ObjectKeyFromObject(bucket).String() }
