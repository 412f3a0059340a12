// Package stamp has the type of status.lastApplied. It imports only the standard library, so an API
// package can use it.
package stamp

import "maps"

// Stamp says which revision of the spec the operator last applied.
type Stamp struct {
	// Hash is that of the applied spec. It is empty if nothing has been applied yet.
	Hash string `json:"hash"`
	// Generation is the one that was applied.
	Generation int64 `json:"generation,omitempty"`
	// Evidence is "reported" or "inferred". Any other value means that work on this generation has not succeeded.
	Evidence string `json:"evidence"`
	// Fields has a short hash for each top-level field of the applied spec.
	Fields map[string]string `json:"fields,omitempty"`
	// State is Pending, Applying or Failed while work on observedGeneration has not succeeded.
	State string `json:"state,omitempty"`
	// ObservedGeneration is the generation that state is about.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Trigger is the last request of "kubectl reconcile trigger" that was acknowledged.
	Trigger string `json:"trigger,omitempty"`
}

// DeepCopyInto is what the code that controller-gen writes calls.
func (s *Stamp) DeepCopyInto(out *Stamp) {
	*out = *s
	out.Fields = maps.Clone(s.Fields)
}

// DeepCopy returns a copy that shares nothing with the stamp.
func (s *Stamp) DeepCopy() *Stamp {
	if s == nil {
		return nil
	}
	out := &Stamp{}
	s.DeepCopyInto(out)
	return out
}
