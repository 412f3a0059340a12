package steps

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubectl-reconcile.dev/clients/go/sidecar"
)

// memoryAnnotation holds a [memory] as JSON. Only an operator that runs without a sidecar writes it.
const memoryAnnotation = "kubectl-reconcile.dev/steps"

// memory is what must outlast a restart. Each value is by step name, and "" names the clean-up.
// docs/reference/formats.md has the format.
type memory struct {
	// UID tells whether Steps were written for this object, or copied from another.
	UID string `json:"uid,omitempty"`
	// Steps has those that never resync or are disruptive.
	Steps map[string]stepMemory `json:"steps,omitempty"`
	// Done has the hash that a step was last done for.
	Done map[string]string `json:"done,omitempty"`
	// Pending has the operations that steps have started.
	Pending map[string]operation `json:"pending,omitempty"`
}

type operation struct {
	ID   string `json:"id"`
	Hash string `json:"hash"`
}

type state string

const (
	stateDone  state = "done"
	stateOwed  state = "owed"
	stateDoubt state = "doubt"
	// These are not stored. The step has a new cause and has not begun on it, or a release has added it.
	stateChanged state = "changed"
	stateAdded   state = "added"
)

type stepMemory struct {
	State state  `json:"state"`
	For   causes `json:"for"`
	// Was has the causes that the step was done for, before it began on those in For.
	Was causes `json:"was,omitempty"`
}

// causes has a hash for each path, input and the version. With one each, a release may name more or fewer
// and run nothing.
type causes map[string]string

// readMemory gives an empty memory, and so a doubt, for an annotation that cannot be read. People edit it.
func readMemory(text, uid string) memory {
	var read memory
	if json.Unmarshal([]byte(text), &read) != nil {
		read = memory{}
	}
	for _, step := range read.Steps {
		if step.For == nil || !slices.Contains([]state{stateDone, stateOwed, stateDoubt}, step.State) {
			read.UID = ""
		}
	}
	if read.UID != uid {
		read.UID, read.Steps = "", nil
	}
	return memory{read.UID, orEmpty(read.Steps), orEmpty(read.Done), orEmpty(read.Pending)}
}

// recall returns what to remember now, and the step's state.
func (m stepMemory) recall(now causes) (stepMemory, state) {
	switch changed := m.For.differ(now); {
	case changed && m.State != stateOwed:
		return m, stateChanged
	case changed && m.Was != nil && !m.Was.differ(now):
		// The edit that the step had begun on is taken back.
		return stepMemory{State: stateDoubt, For: now}, stateDoubt
	}
	m.For = now
	return m, m.State
}

func (old causes) differ(now causes) bool {
	for cause, hash := range now {
		if before, ok := old[cause]; ok && before != hash {
			return true
		}
	}
	return false
}

// causesOf gives an input that cannot be read the hash that it had.
func causesOf(step sidecar.Step, object *unstructured.Unstructured, old causes) (causes, error) {
	hash := func(value any) string { return shortHash([]any{object.GetUID(), value}) }
	now := causes{"version": hash(step.Version)}
	for _, path := range step.On {
		if !wholePath.MatchString(path) {
			return nil, fmt.Errorf(`the step %s cannot use the path %q: write it like spec.users[name=alice].role, spec.ports[*] or spec.data["a.b"]`, step.Name, path)
		}
		now[path] = hash(valuesAt(object.Object, segmentPattern.FindAllStringSubmatch(path, -1)))
	}
	for name, value := range step.Inputs {
		if cause := "input " + name; value != unreadable {
			now[cause] = hash(value)
		} else if before, ok := old[cause]; ok {
			now[cause] = before
		}
	}
	return now, nil
}

func shortHash(value any) string {
	text, _ := json.Marshal(value)
	sum := sha256.Sum256(text)
	return fmt.Sprintf("%x", sum[:8])
}

const (
	namePattern   = `[A-Za-z_][\w-]*`
	quotedPattern = `"(?:[^"\\]|\\.)*"`
	pairPattern   = `(` + namePattern + `|` + quotedPattern + `)=([\w.:/@-]+|` + quotedPattern + `)`
)

var (
	// The groups are a field's name, a quoted name, a position, a star, and the keys of a list item.
	segmentPattern = regexp.MustCompile(`\.?(` + namePattern + `)|\[(?:(` + quotedPattern + `)|(\d+)|(\*)|((?:,?` + pairPattern + `)+))\]`)
	wholePath      = regexp.MustCompile(`^(?:` + segmentPattern.String() + `)+$`)
	keyPattern     = regexp.MustCompile(pairPattern)
)

// valuesAt lists what the segments of a path select.
func valuesAt(value any, segments [][]string) (found []any) {
	if len(segments) == 0 {
		return []any{value}
	}
	name, position, isAny, keys := segments[0][1]+unquote(segments[0][2]), segments[0][3], segments[0][4] != "", segments[0][5]
	switch value := value.(type) {
	case fields:
		within := fields{}
		for key, child := range value {
			if isAny || key == name {
				if values := valuesAt(child, segments[1:]); len(values) > 0 {
					within[key] = values
				}
			}
		}
		if len(within) > 0 {
			found = append(found, within)
		}
	case []any:
		for index, item := range value {
			if isAny || strconv.Itoa(index) == position || keys != "" && hasKeys(item, keys) {
				found = append(found, valuesAt(item, segments[1:])...)
			}
		}
	}
	return found
}

func hasKeys(item any, keys string) bool {
	object, _ := item.(fields)
	return !slices.ContainsFunc(keyPattern.FindAllStringSubmatch(keys, -1), func(pair []string) bool {
		return fmt.Sprint(object[unquote(pair[1])]) != unquote(pair[2])
	})
}

func unquote(word string) string {
	if word != "" && word[0] == '"' {
		_ = json.Unmarshal([]byte(word), &word)
	}
	return word
}
