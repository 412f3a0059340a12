package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubectl-reconcile.dev/clients/go/stamp"
)

// DatabaseSpec is a PostgreSQL database and the roles that may use it.
type DatabaseSpec struct {
	// Name is the database's name on the server. Changing it drops the old database.
	// +kubebuilder:validation:Pattern=`^[a-z][a-z0-9]*$`
	// +kubebuilder:validation:MaxLength=40
	Name string `json:"name"`
	// Description is for people.
	Description string `json:"description,omitempty"`
	// Retain keeps a database that is no longer needed.
	Retain bool `json:"retain,omitempty"`
	// Image is that of a connection pooler to run.
	Image string `json:"image,omitempty"`
	// SeedRows is how many rows the table "items" starts with. Changing it empties the table.
	// +kubebuilder:validation:Minimum=0
	SeedRows int64 `json:"seedRows,omitempty"`
	// +listType=map
	// +listMapKey=name
	Roles []Role `json:"roles,omitempty"`
	// PasswordSecret names a Secret whose key "password" is the password of every role.
	// +kubebuilder:validation:MinLength=1
	PasswordSecret string `json:"passwordSecret"`
}

// Role is a login, called DATABASE_NAME on the server.
type Role struct {
	// +kubebuilder:validation:Pattern=`^[a-z][a-z0-9]*$`
	// +kubebuilder:validation:MaxLength=20
	Name string `json:"name"`
	// Privilege is select, insert, update, delete or all.
	Privilege string `json:"privilege"`
	// Table is what the privilege is on. By default it is "items".
	Table string `json:"table,omitempty"`
}

// DatabaseStatus is written by the steps library.
type DatabaseStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions  []metav1.Condition `json:"conditions,omitempty"`
	LastApplied *stamp.Stamp       `json:"lastApplied,omitempty"`
}

// Database is a PostgreSQL database.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type Database struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   DatabaseSpec   `json:"spec"`
	Status DatabaseStatus `json:"status,omitempty"`
}

// DatabaseList is a list of Databases.
// +kubebuilder:object:root=true
type DatabaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Database `json:"items"`
}
