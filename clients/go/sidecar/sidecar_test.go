package sidecar

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"
)

// These tests script the wire, for what a real sidecar does not do on demand.
// `npm run test:interop` runs the package against the real one.

var web = &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "prod", Name: "web", UID: "u1", Generation: 2}}

var ctx = context.Background()

const updatePlan = `{"action": "update", "attempt": "a1", "groups": ["pods"], "recheckAfterSeconds": 7, "later": 1,
	"previous": {"spec": {"template": {"spec": {"activeDeadlineSeconds": 9007199254740993}}}},
	"previousApiVersion": "apps/v1",
	"unfinished": [{"view": {"spec": {"paused": true}}, "apiVersion": "apps/v1beta2", "outcome": "pending", "progress": "op"}]}`

func serve(t *testing.T, handler http.HandlerFunc) *Client {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s")
	server := &http.Server{Handler: handler}
	go server.Serve(must(net.Listen("unix", path)))
	t.Cleanup(func() { server.Close() })
	t.Setenv("RECONCILE_SIDECAR_ADDRESS", "unix:"+path)
	c := must(New(scheme.Scheme, Options{}))
	c.endpoint.retryDelay = time.Millisecond
	return c
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		io.WriteString(w, body)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expect[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRequests(t *testing.T) {
	bodies := make(chan string, 1)
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		bodies <- string(must(io.ReadAll(r.Body)))
		io.WriteString(w, updatePlan)
	})
	plan := must(c.Begin(ctx, web, WithInput("secret", "5")))
	expect(t, <-bodies, `{"object":{"kind":"Deployment","apiVersion":"apps/v1",`+
		`"metadata":{"name":"web","namespace":"prod","uid":"u1","generation":2}},"inputs":{"secret":"5"}}`)
	for want, report := range map[string]Report{
		`"succeeded"`:               Succeeded(),
		`"pending","progress":"op"`: Pending("op"),
		`"failed","message":"EOF"`:  Failed(io.EOF),
		`"failed","progress":""`:    Failed(nil).WithProgress(""),
	} {
		must(c.Finish(ctx, plan, report))
		expect(t, <-bodies, `{"attempt":"a1","outcome":`+want+`}`)
	}
}

func TestViewsDecodeExactly(t *testing.T) {
	plan := must(serve(t, answer(200, updatePlan)).Begin(ctx, web))
	expect(t, plan.HasWork() && plan.Needs("pods"), true)
	expect(t, plan.RecheckAfter, 7*time.Second)
	expect(t, plan.Unfinished[0].Progress, "op")

	typed := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Paused: true}}
	expect(t, plan.Previous.Into(typed), nil)
	expect(t, *typed.Spec.Template.Spec.ActiveDeadlineSeconds, 9007199254740993)
	expect(t, typed.Spec.Paused, false)

	loose := &unstructured.Unstructured{}
	expect(t, plan.Previous.Into(loose), nil)
	seconds, _, _ := unstructured.NestedInt64(loose.Object, "spec", "template", "spec", "activeDeadlineSeconds")
	expect(t, seconds, 9007199254740993)
}

func TestOnlyAGroupThatTheSidecarSkipsIsSkipped(t *testing.T) {
	for reply, want := range map[string]bool{
		`{"action": "update", "attempt": "a", "groups": []}`:                                       true,
		`{"action": "update", "attempt": "a", "groups": ["storage"], "skippedGroups": ["acess"]}`:  true,
		`{"action": "update", "attempt": "a", "groups": ["access"], "skippedGroups": []}`:          true,
		`{"action": "update", "attempt": "a", "groups": ["storage"], "skippedGroups": ["access"]}`: false,
		`{"action": "none", "groups": []}`:                                                         false,
	} {
		expect(t, must(serve(t, answer(200, reply)).Begin(ctx, web)).Needs("access"), want)
	}
}

func TestASidecarFromBeforeStepsIsToBeUpgraded(t *testing.T) {
	withSteps := func(request *BeginRequest) { request.Steps = []Step{{Name: "a"}} }
	for features, want := range map[string]bool{"": true, "steps": true, "steps, holds": false} {
		_, err := serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Reconcile-Features", features)
			answer(400, `{"error": {"code": "invalid"}}`)(w, r)
		}).Begin(ctx, web, withSteps)
		expect(t, strings.Contains(fmt.Sprint(err), "upgrade"), want)
	}
}

func TestViewMadeByHand(t *testing.T) {
	typed := &appsv1.Deployment{}
	expect(t, (&View{Raw: []byte(`{"spec": {"paused": true}}`)}).Into(typed), nil)
	expect(t, typed.Spec.Paused, true)
}

func TestPlanWithoutWork(t *testing.T) {
	c := serve(t, answer(200, `{"action": "none", "previous": null}`))
	plan := must(c.Begin(ctx, web))
	expect(t, plan.Previous == nil && !plan.HasWork(), true)
	_, err := c.Finish(ctx, plan, Succeeded())
	expect(t, strings.Contains(fmt.Sprint(err), "check HasWork"), true)
}

func TestRetries(t *testing.T) {
	for _, test := range []struct{ status, failures, calls int32 }{{503, 2, 3}, {503, 99, 6}, {409, 99, 1}, {404, 99, 1}} {
		var calls atomic.Int32
		c := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if calls.Add(1) <= test.failures {
				answer(int(test.status), `{"error": {"code": "x", "message": "the cause"}}`)(w, r)
			} else {
				io.WriteString(w, `{}`)
			}
		})
		_, err := c.Finish(ctx, &Plan{Attempt: "a1"}, Succeeded())
		expect(t, calls.Load(), test.calls)
		expect(t, strings.Contains(fmt.Sprint(err), "the cause"), test.failures >= test.calls)
		expect(t, IsSuperseded(err), test.status == 409)
	}
}

func TestNoSidecarMeansNoPlan(t *testing.T) {
	c := must(New(scheme.Scheme, Options{Address: "unix:" + filepath.Join(t.TempDir(), "s")}))
	c.endpoint.retryDelay = time.Millisecond
	plan, err := c.Begin(ctx, web)
	expect(t, plan, nil)
	expect(t, strings.Contains(fmt.Sprint(err), "Deployment prod/web: no answer from the sidecar at unix:"), true)
}

func TestAddresses(t *testing.T) {
	good := []string{"127.0.0.1:1", "[::1]:9876", "unix:/run/s"}
	for _, address := range append(good, "9876", ":9876", "unix:", "localhost", "http://localhost:1", "localhost:70000") {
		_, err := New(scheme.Scheme, Options{Address: address})
		if (err == nil) != slices.Contains(good, address) {
			t.Errorf("%s: got %v", address, err)
		}
	}
}
