package steps

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-reconcile.dev/clients/go/sidecar"
)

// unreadable is the value that the protocol has for an input that cannot be read.
const unreadable = "unreadable"

type input[T client.Object] struct {
	name string
	// former, if not empty, is the resourceVersion that 0.2.0 sent, so that upgrading the library runs nothing.
	read func(context.Context, T) (value, former string, err error)
	// Set by InputFrom.
	kind   client.Object
	nameOf func(T) string
}

// unreadInput is the error of an input that cannot be read.
type unreadInput struct {
	name  string
	cause error
}

func (e *unreadInput) Error() string { return fmt.Sprintf("reading the input %s: %v", e.name, e.cause) }
func (e *unreadInput) Unwrap() error { return e.cause }

// withInputs returns the declaration for this object, and the first input that cannot be read.
func (s *Step[T]) withInputs(ctx context.Context, object T) (declared sidecar.Step, unread *unreadInput) {
	declared = s.declared
	declared.Inputs, declared.FormerInputs = map[string]string{}, map[string]string{}
	for _, input := range s.inputs {
		value, former, err := input.read(ctx, object)
		if err != nil {
			value = unreadable
			if unread == nil {
				unread = &unreadInput{input.name, err}
			}
		} else if former != "" {
			declared.FormerInputs[input.name] = former
		}
		declared.Inputs[input.name] = value
	}
	return declared, unread
}

// contentOf is a digest of the object without its metadata. It is stored where more people can read it than can
// read a Secret. The key is the object's random uid, which is stored nowhere, so they cannot test a guess against it.
// The value also identifies the key, so that the sidecar can tell an object that was made again from one that was edited.
func contentOf(other client.Object) (string, error) {
	var content fields
	if err := recode(other, &content); err != nil {
		return "", err
	}
	for _, key := range []string{"apiVersion", "kind", "metadata", "immutable"} {
		delete(content, key)
	}
	// A digest with no key could be guessed, and a PartialObjectMetadata has no content.
	if other.GetUID() == "" || len(content) == 0 {
		return other.GetResourceVersion(), nil
	}
	digest := hmac.New(sha256.New, []byte(other.GetUID()))
	err := json.NewEncoder(digest).Encode(content)
	keyID := sha256.Sum256([]byte(other.GetUID()))
	return fmt.Sprintf("keyed:%s:%x:%x", other.GetName(), keyID[:4], digest.Sum(nil)[:16]), err
}
