// An operator on the Go library that does what driver.ts tells it to. It is built in the module of clients/go.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"kubectl-reconcile.dev/clients/go/sidecar"
	"kubectl-reconcile.dev/clients/go/stamp"
	"kubectl-reconcile.dev/clients/go/steps"
)

type Thing struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Name  string              `json:"name"`
		Size  int                 `json:"size,omitempty"`
		Users []map[string]string `json:"users,omitempty"`
	} `json:"spec"`
	Status struct {
		Role   string `json:"role,omitempty"`
		Pruned string `json:"pruned,omitempty"`
		// The CRD requires these two, as kubebuilder's does of a field with no omitempty.
		Provisioned bool               `json:"provisioned"`
		Schemas     []string           `json:"schemas"`
		Conditions  []metav1.Condition `json:"conditions,omitempty"`
		LastApplied *stamp.Stamp       `json:"lastApplied,omitempty"`
	} `json:"status"`
}

func (o *Thing) DeepCopyObject() runtime.Object {
	out := &Thing{}
	check(json.Unmarshal(must(json.Marshal(o)), out))
	return out
}

type declaration struct {
	Sidecar, Poll, Conditions bool
	Steps                     []struct {
		Name, Version                            string
		On                                       []string
		Always, Never, Disruptive, DoneIf, Input bool
	}
}

var (
	address = os.Args[1]
	cluster client.Client
	stop    context.CancelFunc
)

func main() {
	version := schema.GroupVersion{Group: "contract.example.com", Version: "v1"}
	scheme.Scheme.AddKnownTypes(version, &Thing{})
	metav1.AddToGroupVersion(scheme.Scheme, version)
	config := &rest.Config{Host: "http://" + address, QPS: -1, ContentConfig: rest.ContentConfig{ContentType: "application/json"}}
	cluster = must(client.New(config, client.Options{}))

	// An operator lives for as long as its declaration stays the same.
	operators := map[string]*steps.Reconciler[*Thing]{}
	for ending := map[string]any{}; ; {
		var order struct {
			declaration
			Object *Thing
		}
		ask("/next", ending, &order)
		key := string(must(json.Marshal(order.declaration)))
		if operators[key] == nil {
			operators[key] = declare(order.declaration)
		}
		var ctx context.Context
		ctx, stop = context.WithCancel(context.Background())
		result, err := operators[key].Run(ctx, order.Object)
		ending = map[string]any{"requeue": result.RequeueAfter > 0}
		if err != nil && !errors.Is(err, reconcile.TerminalError(nil)) {
			ending["error"] = err.Error()
		}
	}
}

func declare(declared declaration) *steps.Reconciler[*Thing] {
	options := steps.Options{AllowNoSidecar: true, SkipStatus: !declared.Conditions}
	if declared.Sidecar {
		options.Sidecar = must(sidecar.New(scheme.Scheme, sidecar.Options{Address: address}))
	}
	s := steps.For(cluster, &Thing{}, options)
	for _, each := range declared.Steps {
		step := s.Step(each.Name, func(ctx context.Context, thing *Thing) error {
			_, err := obey(ctx, "run "+each.Name, thing, map[string]any{"progress": steps.Current(ctx).Progress})
			return err
		}).On(each.On...).Version(each.Version)
		if each.Always {
			step.Always()
		}
		if each.Never {
			step.NeverResync()
		}
		if each.Disruptive {
			step.Disruptive()
		}
		if each.DoneIf {
			step.DoneIf(func(ctx context.Context, thing *Thing) (bool, error) {
				return obey(ctx, "check "+each.Name, thing, map[string]any{})
			})
		}
		if each.Input {
			step.InputFrom("secret", &corev1.Secret{}, func(thing *Thing) string { return thing.Name })
		}
	}
	s.CleanUp("example.com/cleanup", func(ctx context.Context, thing *Thing, earlier []*Thing) error {
		var names []string
		for _, old := range earlier {
			names = append(names, old.Spec.Name)
		}
		_, err := obey(ctx, "clean", thing, map[string]any{"earlier": names})
		return err
	})
	if declared.Poll {
		s.Poll(func(ctx context.Context, thing *Thing, id string) (bool, error) {
			return obey(ctx, "poll "+id, thing, map[string]any{})
		})
	}
	return s
}

func obey(ctx context.Context, call string, thing *Thing, seen map[string]any) (answer bool, err error) {
	var actions []struct {
		Set                                         map[string]string
		Redo                                        []string
		Condition, Fail, Terminal, Pending, Waiting string
		Update, Stop, Answer                        bool
	}
	seen["call"], seen["role"] = call, thing.Status.Role
	ask("/call", seen, &actions)
	for _, action := range actions {
		switch {
		case action.Set != nil:
			check(json.Unmarshal(must(json.Marshal(action.Set)), &thing.Status))
		case action.Condition != "":
			meta.SetStatusCondition(&thing.Status.Conditions, metav1.Condition{Type: action.Condition, Status: "True"})
		case action.Update:
			thing.Labels = map[string]string{"updated": thing.ResourceVersion}
			if cluster.Update(ctx, thing) != nil {
				return false, errors.New("conflict")
			}
		case action.Redo != nil:
			if err := steps.Redo(ctx, action.Redo...); err != nil {
				return false, err
			}
		case action.Stop:
			stop()
		case action.Fail != "":
			return false, errors.New(action.Fail)
		case action.Terminal != "":
			return false, reconcile.TerminalError(errors.New(action.Terminal))
		case action.Pending != "":
			return false, steps.Pending(action.Pending)
		case action.Waiting != "":
			return false, steps.Waiting(action.Waiting)
		case action.Answer:
			return true, nil
		}
	}
	return false, nil
}

func ask(path string, question, answer any) {
	response := must(http.Post("http://"+address+path, "application/json", bytes.NewReader(must(json.Marshal(question)))))
	defer response.Body.Close()
	check(json.NewDecoder(response.Body).Decode(answer))
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
