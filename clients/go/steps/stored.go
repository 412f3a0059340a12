package steps

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	strictjson "sigs.k8s.io/json"
)

// The sidecar writes its stamp once or twice in an attempt, and each write can cost us a conflict.
const maxTries = 8

type fields = map[string]any

// stored has the steps' copy of an object, and makes the library's writes to the cluster's.
type stored[T client.Object] struct {
	client client.Client
	// An empty object of the kind.
	kind T
	// The steps get current, and may change it. live is the cluster's copy, as last seen.
	current, live T
	// The status of current before the changes that are not stored yet.
	baseline fields
	// The resourceVersion of the last write of a step's status.
	resultsVersion string
}

// storeResults writes what has been set in the status since the last call, also while the manager stops.
func (s *stored[T]) storeResults(ctx context.Context) error {
	wanted := statusOf(s.current)
	changes := resultsPatch(s.baseline, wanted, nil)
	if len(changes) == 0 {
		return nil
	}
	err := s.patchStatus(ctx, func(live fields) (fields, error) { return resultsPatch(s.baseline, wanted, live), nil })
	if err != nil {
		return fmt.Errorf("storing the status: %w", err)
	}
	kept, zero := statusOf(s.live), statusOf(s.kind)
	for key := range changes {
		if reflect.DeepEqual(kept[key], zero[key]) && !isEmpty(wanted[key]) && !reflect.DeepEqual(wanted[key], zero[key]) {
			return fmt.Errorf("the API server dropped status.%s: add it to the CRD", key)
		}
	}
	copyStatus(clone(s.live), s.current)
	s.baseline, s.resultsVersion = statusOf(s.current), s.live.GetResourceVersion()
	s.passOnVersion()
	return nil
}

// patchStatus sends the merge patch that patchFor makes of the live status, unless it is empty.
// Such a patch replaces a list whole, so it carries the resourceVersion.
func (s *stored[T]) patchStatus(ctx context.Context, patchFor func(live fields) (fields, error)) error {
	ctx, cancel := outlasting(ctx)
	defer cancel()
	var required []string
	for tries := 1; ; tries++ {
		status, err := patchFor(statusOf(s.live))
		if err != nil || len(status) == 0 {
			return err
		}
		patch := fields{"metadata": fields{"resourceVersion": s.live.GetResourceVersion()}, "status": status}
		for _, path := range required {
			s.setZero(patch, strings.Split(path, "."))
		}
		err = s.sendStatus(ctx, patch)
		switch missing := missingFields(err); {
		case err == nil || tries == maxTries || ctx.Err() != nil:
			return err
		case len(missing) > 0:
			required = append(required, missing...)
		case apierrors.IsConflict(err):
			// The client reads from a cache, but the reply to an empty patch is the live object.
			if err := s.sendStatus(ctx, fields{}); err != nil {
				return err
			}
			required = nil
		case isTransient(err):
			time.Sleep(time.Duration(tries) * 100 * time.Millisecond)
		default:
			return err
		}
	}
}

func (s *stored[T]) sendStatus(ctx context.Context, patch fields) error {
	reply := clone(s.kind)
	reply.SetNamespace(s.live.GetNamespace())
	reply.SetName(s.live.GetName())
	if err := s.client.Status().Patch(ctx, reply, mergePatchOf(patch)); err != nil {
		return err
	}
	if reply.GetUID() != s.live.GetUID() {
		return errStale
	}
	s.live = reply
	return nil
}

// missingFields lists those that the CRD requires, as kubebuilder's does of each field with no omitempty.
func missingFields(err error) (paths []string) {
	var refusal *apierrors.StatusError
	if errors.As(err, &refusal) && refusal.ErrStatus.Details != nil {
		for _, cause := range refusal.ErrStatus.Details.Causes {
			if cause.Type == metav1.CauseTypeFieldValueRequired && strings.HasPrefix(cause.Field, "status.") {
				paths = append(paths, cause.Field)
			}
		}
	}
	return paths
}

// setZero gives a field the zero value that an Update would send, and an empty list or map in place of nil.
func (s *stored[T]) setZero(patch fields, path []string) {
	for _, zero := range []any{"", int64(0), false, []any{}, fields{}} {
		alone := fields{}
		_ = unstructured.SetNestedField(alone, zero, path...)
		data, _ := json.Marshal(alone)
		if unknown, err := strictjson.UnmarshalStrict(data, clone(s.kind)); err == nil && len(unknown) == 0 {
			_ = unstructured.SetNestedField(patch, zero, path...)
			return
		}
	}
}

// patchMetadata returns the object as the API server has it, with the fields that the type lacks.
func (s *stored[T]) patchMetadata(ctx context.Context, metadata fields) (*unstructured.Unstructured, error) {
	kind, err := s.client.GroupVersionKindFor(s.kind)
	if err != nil {
		return nil, err
	}
	raw, reply := &unstructured.Unstructured{}, clone(s.kind)
	raw.SetGroupVersionKind(kind)
	raw.SetNamespace(s.live.GetNamespace())
	raw.SetName(s.live.GetName())
	if err := s.client.Patch(ctx, raw, mergePatchOf(fields{"metadata": metadata})); err != nil {
		return nil, asStale(err)
	}
	if err := recode(raw, reply); err != nil {
		return nil, err
	}
	s.live = reply
	if text, ok := reply.GetAnnotations()[memoryAnnotation]; ok {
		annotations := orEmpty(s.current.GetAnnotations())
		annotations[memoryAnnotation] = text
		s.current.SetAnnotations(annotations)
	}
	s.passOnVersion()
	return raw, nil
}

// passOnVersion lets a step update its object after our write, unless that would undo someone else's edit.
func (s *stored[T]) passOnVersion() {
	editable := func(o T) []any {
		return []any{o.GetGeneration(), o.GetLabels(), o.GetAnnotations(), o.GetFinalizers(), o.GetOwnerReferences()}
	}
	liveRevision, _ := revisionOf(s.live)
	revision, _ := revisionOf(s.current)
	if revision == liveRevision && equality.Semantic.DeepEqual(editable(s.live), editable(s.current)) {
		s.current.SetResourceVersion(s.live.GetResourceVersion())
	}
}

func copyStatus(from, to client.Object) {
	if untyped, ok := to.(*unstructured.Unstructured); ok {
		untyped.Object["status"] = from.(*unstructured.Unstructured).Object["status"]
	} else if status := reflect.ValueOf(to).Elem().FieldByName("Status"); status.CanSet() {
		status.Set(reflect.ValueOf(from).Elem().FieldByName("Status"))
	}
}

func mergePatchOf(patch fields) client.Patch {
	// It holds only what was decoded from JSON.
	data, _ := json.Marshal(patch)
	return client.RawPatch(types.MergePatchType, data)
}

func isTransient(err error) bool {
	var refusal apierrors.APIStatus
	if errors.As(err, &refusal) {
		return refusal.Status().Code >= http.StatusInternalServerError
	}
	return !errors.Is(err, errStale)
}

// isEmpty is true of what an API server or a type may leave out with no loss.
func isEmpty(value any) bool {
	object, isObject := value.(fields)
	list, isList := value.([]any)
	return value == nil || isObject && len(object) == 0 || isList && len(list) == 0
}
