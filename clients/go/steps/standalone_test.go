package steps

import (
	"context"
	"io"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"kubectl-reconcile.dev/clients/go/sidecar"
)

func TestAloneAStepThatNeverResyncsRunsOnceForEachGeneration(t *testing.T) {
	f := setUp(t, nil)
	f.step["b"].NeverResync()
	f.returns("c", io.EOF)
	f.pass("a b c", "step c: EOF")
	f.pass("a c", "step c: EOF")
	f.returns("c", nil)
	f.pass("a c", "ok")
	f.pass("a c", "ok")
	f.expectConditions("Ready=True Applied")

	edited := f.live()
	edited.Generation++
	check(f.client.Update(ctx, edited))
	f.pass("a b c", "ok")
	f.step["b"].Version("2")
	f.pass("a b c", "ok")
	f.does["a"] = func(ctx context.Context, _ *thing) error { return Redo(ctx) }
	f.pass("a b c", "ok")

	check(f.client.Delete(ctx, f.live()))
	f.pass("clean:now", "ok")
	expect(t, f.live(), nil)
}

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
	f.pass("a b c", "ok")
	stale := f.live()
	f.step["b"].NeverResync()
	f.pass("a b c", "ok")
	f.ran = nil
	result, err := f.Run(ctx, stale)
	expect(t, err == nil && result == soon && f.ran == nil, true)
}

func TestAloneOperationsEndInTurn(t *testing.T) {
	f := setUp(t, nil)
	for _, name := range []string{"a", "b"} {
		f.does[name] = func(ctx context.Context, _ *thing) error {
			if Current(ctx).Progress != "" {
				return nil
			}
			f.running["-"+name] = true
			return Pending("-" + name)
		}
	}
	f.pass("a", "requeue")
	f.pass("", "requeue")
	clear(f.running)
	f.pass("a-a b", "requeue")
	clear(f.running)
	f.pass("b-b c", "ok")
}

func TestAnAddressInTheEnvironmentRulesOutRunningAlone(t *testing.T) {
	cluster := setUp(t, nil).client
	expect(t, For(cluster, &thing{}, Options{}).options.Sidecar != nil, true)
	t.Setenv(sidecar.AddressVariable, "unix:/absent")
	expect(t, For(cluster, &thing{}, Options{AllowNoSidecar: true}).options.Sidecar != nil, true)
}
