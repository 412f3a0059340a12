// Package api has the Go types of examples/bucket/crd.yaml.
package api

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/scheme"

	"kubectl-reconcile.dev/clients/go/stamp"
)

// SchemeBuilder registers the types.
var SchemeBuilder = (&scheme.Builder{GroupVersion: schema.GroupVersion{Group: "demo.example.com", Version: "v1"}}).
	Register(&Bucket{}, &BucketList{})

type Bucket struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   BucketSpec   `json:"spec"`
	Status BucketStatus `json:"status,omitempty"`
}

type BucketSpec struct {
	Name          string `json:"name"`
	Description   string `json:"description,omitempty"`
	Tier          string `json:"tier,omitempty"`
	RetentionDays int64  `json:"retentionDays,omitempty"`
	Users         []User `json:"users,omitempty"`
}

type User struct {
	Name string `json:"name"`
	Role string `json:"role,omitempty"`
}

type BucketStatus struct {
	ObservedGeneration int64              `json:"observedGeneration,omitempty"`
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
	LastApplied        *stamp.Stamp       `json:"lastApplied,omitempty"`
}

type BucketList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Bucket `json:"items"`
}

// A kubebuilder project generates what follows.

func (b *Bucket) DeepCopy() *Bucket {
	out := *b
	b.ObjectMeta.DeepCopyInto(&out.ObjectMeta)
	out.Spec.Users = slices.Clone(b.Spec.Users)
	out.Status.Conditions = slices.Clone(b.Status.Conditions)
	if b.Status.LastApplied != nil {
		out.Status.LastApplied = b.Status.LastApplied.DeepCopy()
	}
	return &out
}

func (b *Bucket) DeepCopyObject() runtime.Object { return b.DeepCopy() }

func (l *BucketList) DeepCopyObject() runtime.Object {
	out := &BucketList{TypeMeta: l.TypeMeta, ListMeta: *l.ListMeta.DeepCopy()}
	for i := range l.Items {
		out.Items = append(out.Items, *l.Items[i].DeepCopy())
	}
	return out
}
