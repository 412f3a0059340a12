package sidecar

import (
	"encoding/json"
	"errors"
	"slices"
	"time"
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
	// Stalled means that the work failed terminally, and nothing has changed since. Only steps get it.
	Stalled Action = "stalled"
	// Paused means that someone has asked for no work on the object, or that all its work is held. Only steps get it.
	Paused Action = "paused"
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
	// SkippedGroups are those that need none. The sidecar does not know a name that is in neither list.
	SkippedGroups []string `json:"skippedGroups"`
	// Steps are those to run, if the request declared any.
	Steps []PlannedStep `json:"steps"`
	// Held are the steps that are owed, and must not run yet.
	Held []HeldStep `json:"held"`
	// EditHeld says that an edit or a doubt is held. Clean nothing up. A success does not apply the spec.
	EditHeld bool `json:"editHeld"`
	// Failure is why the plan is [Stalled].
	Failure Failure `json:"failure"`
	// Previous is the applied view, or nil.
	Previous *View `json:"-"`
	// CurrentID is set for a [Delete]. An earlier view with this ID equals the object's own.
	CurrentID string `json:"currentId"`
	// Unfinished are the other attempts that were begun and not completed. One may have the current spec.
	Unfinished []Unfinished `json:"-"`
	// Progress is what this attempt last stored.
	Progress string `json:"progress"`
	// RecheckAfter is when to call again without [Client.Source]. Zero means no need.
	RecheckAfter time.Duration `json:"-"`
}

// HasWork reports whether there is work, and so whether to call [Client.Finish].
func (p *Plan) HasWork() bool { return p.Attempt != "" }

// Needs reports whether the named group of the rules needs work. A name that the sidecar does not know,
// as when it has no rules file, needs work whenever the plan has any.
func (p *Plan) Needs(group string) bool {
	return slices.Contains(p.Groups, group) || p.HasWork() && !slices.Contains(p.SkippedGroups, group)
}

// PlannedStep is a step to run, and why.
type PlannedStep struct {
	Name    string   `json:"name"`
	Reasons []string `json:"reasons"`
	// Changes are the user's edits to the step's fields since it was last done.
	Changes []Change `json:"changes"`
	// ChangedInputs are the names of the inputs that changed since then.
	ChangedInputs []string `json:"changedInputs"`
	// Progress is the operation that the step last left pending.
	Progress string `json:"progress"`
	// Check says to ask first whether the step is done. If it is not, report a redo for it before it runs.
	Check bool `json:"check"`
}

// Hold is why a step is held.
type Hold string

const (
	// HoldDoubt means that the step must not be repeated, and may have been done.
	HoldDoubt Hold = "doubt"
	// HoldRollout means that a release calls for the step, and this object's turn has not come.
	HoldRollout Hold = "rollout"
	// HoldWindow means that the step is disruptive, and the object's window is closed.
	HoldWindow Hold = "window"
	// HoldApproval means that a release calls for the step, and rollouts are manual.
	HoldApproval Hold = "approval"
)

// HeldStep is a step that is owed, and must not run yet.
type HeldStep struct {
	Name string `json:"name"`
	Why  Hold   `json:"why"`
	// Message says what the step waits for, and follows its name in a sentence.
	Message string `json:"message"`
}

// Failure is a terminal error, as it was reported.
type Failure struct {
	Step    string `json:"step"`
	Message string `json:"message"`
}

// Change is one edit. Op is add, remove, replace or move; for a move, Old and New are positions.
// The values stay JSON, so that large integers keep their digits.
type Change struct {
	Path string          `json:"path"`
	Op   string          `json:"op"`
	Old  json.RawMessage `json:"old"`
	New  json.RawMessage `json:"new"`
}

// Unfinished is an attempt that was begun and not completed. It may have failed before it created
// anything, so check that you own a resource before you delete it. Let its operations end first.
type Unfinished struct {
	View View
	// Outcome is running, pending or failed.
	Outcome  string
	Progress string
	// Steps has the name and progress of each step that left an operation pending.
	Steps []PlannedStep
	// MayRunFor is how much longer another replica may be at work on it. Do not clean up for a deletion until then.
	MayRunFor time.Duration
}

// UnmarshalJSON reads a plan as the sidecar sends it.
func (p *Plan) UnmarshalJSON(data []byte) error {
	type plain Plan
	wire := struct {
		*plain
		RecheckAfterSeconds int64            `json:"recheckAfterSeconds"`
		Previous            *json.RawMessage `json:"previous"`
		PreviousAPIVersion  string           `json:"previousApiVersion"`
		PreviousID          string           `json:"previousId"`
		Unfinished          []struct {
			ID               string          `json:"id"`
			MayRunForSeconds float64         `json:"mayRunForSeconds"`
			View             json.RawMessage `json:"view"`
			APIVersion       string          `json:"apiVersion"`
			Outcome          string          `json:"outcome"`
			Progress         string          `json:"progress"`
			Steps            []PlannedStep   `json:"steps"`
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
		p.Previous = &View{ID: wire.PreviousID, APIVersion: wire.PreviousAPIVersion, Raw: *wire.Previous}
	}
	for _, attempt := range wire.Unfinished {
		view := View{ID: attempt.ID, APIVersion: attempt.APIVersion, Raw: attempt.View}
		mayRunFor := time.Duration(attempt.MayRunForSeconds * float64(time.Second))
		p.Unfinished = append(p.Unfinished, Unfinished{view, attempt.Outcome, attempt.Progress, attempt.Steps, mayRunFor})
	}
	return nil
}

// Earlier lists the views that may have left something behind: Previous, then the unfinished ones.
// For a [Delete] it leaves out a view that [View.Into] would fail for, so that the object can still go.
func (p *Plan) Earlier() []*View {
	return slices.DeleteFunc(p.Views(), func(view *View) bool { return view.undecodable })
}

// Views is [Plan.Earlier] with nothing left out.
func (p *Plan) Views() []*View {
	views := []*View{p.Previous}
	for i := range p.Unfinished {
		views = append(views, &p.Unfinished[i].View)
	}
	return slices.DeleteFunc(views, func(view *View) bool { return view == nil || view.Raw == nil })
}
