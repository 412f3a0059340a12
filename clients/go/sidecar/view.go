package sidecar

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/conversion"
	"sigs.k8s.io/controller-runtime/pkg/log"
	strictjson "sigs.k8s.io/json"
)

// View is the tracked part of an earlier object, in the shape of APIVersion.
type View struct {
	APIVersion string
	Raw        json.RawMessage
	// ID is for [Report.Uncleaned].
	ID          string
	scheme      *runtime.Scheme
	undecodable bool
}

// ErrOtherVersion is wrapped by the error of [View.Into] when a view of another API version cannot be converted.
var ErrOtherVersion = errors.New("add that version's type to the scheme, with its conversion")

// Into overwrites the object with the view. Whatever the view leaves out is zero, the name included.
//
// A view of another API version is converted through the scheme: by a hub and its spokes, or by registered
// functions. With neither, it is accepted if the type has all of its fields. An Unstructured gets it as it is.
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
	// Else fields that the view lacks would keep the values that the object came with.
	reflect.ValueOf(object).Elem().SetZero()
	// A view that a test made by hand has no scheme to check the version with.
	if v.scheme == nil {
		return kjson.Unmarshal(v.Raw, object)
	}
	want, err := apiutil.GVKForObject(object, v.scheme)
	if err != nil {
		return err
	}
	if want.GroupVersion().String() == v.APIVersion {
		return kjson.Unmarshal(v.Raw, object)
	}
	if err := v.convert(schema.FromAPIVersionAndKind(v.APIVersion, want.Kind), object); err != nil {
		return fmt.Errorf("cannot convert an earlier %s from %s to %s (%w): %w",
			want.Kind, v.APIVersion, want.GroupVersion(), err, ErrOtherVersion)
	}
	return nil
}

func (v *View) convert(kind schema.GroupVersionKind, to client.Object) (err error) {
	// Conversion code is written for whole objects, and may rely on a field that a view lacks.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	if from, err := v.scheme.New(kind); err == nil {
		if err := kjson.Unmarshal(v.Raw, from); err != nil {
			return err
		}
		if hub := hubOf(v.scheme, kind.GroupKind()); hub != nil {
			return convertThrough(hub, from, to)
		}
		if v.scheme.Convert(from, to, nil) == nil {
			return nil
		}
		reflect.ValueOf(to).Elem().SetZero()
	}
	// This is what the API server does for a CRD that has no conversion webhook.
	unknown, err := strictjson.UnmarshalStrict(v.Raw, to, strictjson.DisallowUnknownFields)
	return errors.Join(append(unknown, err)...)
}

func hubOf(scheme *runtime.Scheme, kind schema.GroupKind) conversion.Hub {
	for _, version := range scheme.VersionsForGroupKind(kind) {
		object, _ := scheme.New(version.WithKind(kind.Kind))
		if hub, ok := object.(conversion.Hub); ok {
			return hub
		}
	}
	return nil
}

func convertThrough(hub conversion.Hub, from, to runtime.Object) error {
	fromHub, fromIsHub := from.(conversion.Hub)
	toHub, toIsHub := to.(conversion.Hub)
	fromSpoke, fromIsSpoke := from.(conversion.Convertible)
	toSpoke, toIsSpoke := to.(conversion.Convertible)
	switch {
	case fromIsSpoke && toIsHub:
		return fromSpoke.ConvertTo(toHub)
	case fromIsHub && toIsSpoke:
		return toSpoke.ConvertFrom(fromHub)
	case fromIsSpoke && toIsSpoke:
		if err := fromSpoke.ConvertTo(hub); err != nil {
			return err
		}
		return toSpoke.ConvertFrom(hub)
	}
	return fmt.Errorf("%T or %T has no ConvertTo and ConvertFrom", from, to)
}

// bindViews gives the views the scheme, and keeps one that cannot be decoded from blocking a deletion.
func (p *Plan) bindViews(ctx context.Context, scheme *runtime.Scheme, object client.Object) {
	for _, view := range p.Earlier() {
		view.scheme = scheme
		if p.Action != Delete {
			continue
		}
		if err := view.Into(object.DeepCopyObject().(client.Object)); err != nil {
			log.FromContext(ctx).Error(err, "Cannot decode an earlier spec, which will not hold up the deletion")
			view.undecodable = true
		}
	}
}
