package sidecar

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// Action says what a reconciler should do.
type Action string

const (
	// Stale means that the caller's copy is not the live object. Do nothing, and requeue shortly.
	Stale Action = "stale"
	// Delete means clean up. Without work, that has already succeeded: remove the finalizer.
	Delete Action = "delete"
	// Initial means that nothing is known to be applied. It is no proof that nothing exists.
	Initial Action = "initial"
	// Update means that the spec or the inputs differ from the applied ones, or from an unfinished attempt's.
	Update Action = "update"
	// Resync means converge although nobody edited anything.
	Resync Action = "resync"
	// None means skip costly steps. Cheap convergence should still run.
	None Action = "none"
)

// Plan is the answer to [Client.Begin]. What to apply is the caller's own object.
type Plan struct {
	Action  Action   `json:"action"`
	Attempt string   `json:"attempt"`
	Hash    string   `json:"hash"`
	Reasons []string `json:"reasons"`
	// Changes are the user's edits against Previous.
	Changes []Change `json:"changes"`
	// Groups are those that need work.
	Groups []string `json:"groups"`
	// Previous is the applied view, or nil.
	Previous *View `json:"-"`
	// Unfinished are the other attempts that were begun and not completed. One may have the current spec.
	Unfinished []Unfinished `json:"-"`
	// Progress is what this attempt last stored.
	Progress string `json:"progress"`
	// RecheckAfter is when to call again without [Client.Source]. Zero means no need.
	RecheckAfter time.Duration `json:"-"`
}

// HasWork reports whether there is work, and so whether to call [Client.Finish].
func (p *Plan) HasWork() bool { return p.Attempt != "" }

// Needs reports whether the named group of the rules needs work.
func (p *Plan) Needs(group string) bool { return slices.Contains(p.Groups, group) }

// Change is one edit. Op is add, remove, replace or move; for a move, Old and New are positions.
// The values stay JSON, so that large integers keep their digits.
type Change struct {
	Path string          `json:"path"`
	Op   string          `json:"op"`
	Old  json.RawMessage `json:"old"`
	New  json.RawMessage `json:"new"`
}

// Unfinished is an attempt whose effects may exist. Begun does not mean created: check ownership before
// cleaning up, and let the operation in Progress end first.
type Unfinished struct {
	View View
	// Outcome is running, pending or failed.
	Outcome  string
	Progress string
}

// View is the tracked part of an earlier object, in the shape of APIVersion.
type View struct {
	APIVersion string
	Raw        json.RawMessage
	scheme     *runtime.Scheme
}

// ErrOtherVersion is wrapped by the error of [View.Into] when the view has another API version's shape.
var ErrOtherVersion = errors.New("decode it into that version's type, or into an Unstructured")

// Into overwrites the object with the view. Whatever the rules leave out is zero, the name included.
// An Unstructured takes a view of any version; a typed object only one of its own.
func (v *View) Into(object client.Object) error {
	if v == nil {
		return errors.New("there is no view to decode: check that Previous is not nil")
	}
	if target, ok := object.(*unstructured.Unstructured); ok {
		kind := target.GetKind()
		target.Object = nil
		if err := kjson.Unmarshal(v.Raw, &target.Object); err != nil {
			return err
		}
		target.SetAPIVersion(v.APIVersion)
		target.SetKind(kind)
		return nil
	}
	// A view that a test made by hand has no scheme to check the version with.
	if v.scheme != nil {
		kind, err := apiutil.GVKForObject(object, v.scheme)
		if err != nil {
			return err
		}
		if want := kind.GroupVersion().String(); want != v.APIVersion {
			return fmt.Errorf("an earlier %s has the shape of %s, not %s: %w", kind.Kind, v.APIVersion, want, ErrOtherVersion)
		}
	}
	// Else fields that the view lacks would keep the values that the object came with.
	reflect.ValueOf(object).Elem().SetZero()
	return kjson.Unmarshal(v.Raw, object)
}

// UnmarshalJSON reads a plan as the sidecar sends it.
func (p *Plan) UnmarshalJSON(data []byte) error {
	type plain Plan
	wire := struct {
		*plain
		RecheckAfterSeconds int64            `json:"recheckAfterSeconds"`
		Previous            *json.RawMessage `json:"previous"`
		PreviousAPIVersion  string           `json:"previousApiVersion"`
		Unfinished          []struct {
			View       json.RawMessage `json:"view"`
			APIVersion string          `json:"apiVersion"`
			Outcome    string          `json:"outcome"`
			Progress   string          `json:"progress"`
		} `json:"unfinished"`
	}{plain: (*plain)(p)}
	if err := json.Unmarshal(data, &wire); err != nil {
		return err
	}
	if p.Action == "" {
		return errors.New("the plan has no action")
	}
	p.RecheckAfter = time.Duration(wire.RecheckAfterSeconds) * time.Second
	p.Previous, p.Unfinished = nil, nil
	if wire.Previous != nil {
		p.Previous = &View{APIVersion: wire.PreviousAPIVersion, Raw: *wire.Previous}
	}
	for _, attempt := range wire.Unfinished {
		view := View{APIVersion: attempt.APIVersion, Raw: attempt.View}
		p.Unfinished = append(p.Unfinished, Unfinished{view, attempt.Outcome, attempt.Progress})
	}
	return nil
}

func (p *Plan) bind(scheme *runtime.Scheme) {
	for _, view := range p.Earlier() {
		view.scheme = scheme
	}
}

// Earlier lists every view that may have left something behind: Previous, then the unfinished ones.
func (p *Plan) Earlier() []*View {
	var views []*View
	if p.Previous != nil {
		views = append(views, p.Previous)
	}
	for i := range p.Unfinished {
		views = append(views, &p.Unfinished[i].View)
	}
	return views
}
