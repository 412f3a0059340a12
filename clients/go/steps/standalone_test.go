package steps

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"kubectl-reconcile.dev/clients/go/sidecar"
)

func TestAloneAKindWithoutAGenerationGoesByItsContent(t *testing.T) {
	revision := func(value, resourceVersion string) string {
		object := &corev1.ConfigMap{Data: map[string]string{"key": value}}
		object.ResourceVersion = resourceVersion
		text, err := revisionOf(object)
		check(err)
		return text
	}
	expect(t, revision("a", "1") == revision("a", "2"), true)
	expect(t, revision("a", "1") == revision("b", "2"), false)
}

func TestAloneAStaleCopyRunsNothing(t *testing.T) {
	f := setUp(t, nil)
	f.step["b"].NeverResync()
	stale := f.live()
	f.pass("a b c", "ok")
	stale.Finalizers = f.live().Finalizers
	f.ran = nil
	result, err := f.Run(ctx, stale)
	expect(t, err == nil && result == soon && f.ran == nil, true)
}

func TestAnAddressInTheEnvironmentRulesOutRunningAlone(t *testing.T) {
	cluster := setUp(t, nil).client
	expect(t, For(cluster, &thing{}, Options{}).options.Sidecar != nil, true)
	t.Setenv(sidecar.AddressVariable, "unix:/absent")
	expect(t, For(cluster, &thing{}, Options{AllowNoSidecar: true}).options.Sidecar != nil, true)
}
