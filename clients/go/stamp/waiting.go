package stamp

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
)

// Waiting returns the top-level fields of the object's spec that were changed, added or removed since the
// stamp, sorted. It makes no call. If known is false, as for a nil stamp, any field may wait.
//
// It may list too much: a redacted field while the generations differ, and a field that the object's Go
// type encodes differently from the API server, such as a zero under omitempty.
func (s *Stamp) Waiting(object any) (fields []string, known bool) {
	if s == nil || s.Fields == nil {
		return nil, false
	}
	var current struct {
		Metadata struct{ Generation int64 }
		Spec     map[string]any
	}
	data, err := json.Marshal(object)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err != nil || decoder.Decode(&current) != nil {
		return nil, false
	}
	for name, hash := range s.Fields {
		// The stamp also has the labels and annotations that steps name.
		if strings.HasPrefix(name, "metadata.labels.") || strings.HasPrefix(name, "metadata.annotations.") {
			continue
		}
		if value, ok := current.Spec[name]; !ok || fieldHash(value) != hash {
			fields = append(fields, name)
		}
	}
	edited := s.Generation == 0 || s.Generation != current.Metadata.Generation
	for name := range current.Spec {
		if _, listed := s.Fields[name]; !listed && edited {
			fields = append(fields, name)
		}
	}
	slices.Sort(fields)
	return fields, true
}

func fieldHash(value any) string {
	hash := sha256.Sum256(appendCanonical(nil, value))
	return hex.EncodeToString(hash[:8])
}

// appendCanonical follows RFC 8785, except that integers keep all their digits, as in the sidecar.
func appendCanonical(out []byte, value any) []byte {
	switch value := value.(type) {
	case map[string]any:
		keys := make([]string, 0, len(value))
		for key := range value {
			keys = append(keys, key)
		}
		slices.SortFunc(keys, func(a, b string) int {
			return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b)))
		})
		out = append(out, '{')
		for _, key := range keys {
			out = append(appendString(out, key), ':')
			out = append(appendCanonical(out, value[key]), ',')
		}
		return append(bytes.TrimSuffix(out, []byte{','}), '}')
	case []any:
		out = append(out, '[')
		for _, item := range value {
			out = append(appendCanonical(out, item), ',')
		}
		return append(bytes.TrimSuffix(out, []byte{','}), ']')
	case string:
		return appendString(out, value)
	case nil:
		return append(out, "null"...)
	default:
		// encoding/json has already written numbers as the RFC does.
		return fmt.Append(out, value)
	}
}

// appendString escapes less than encoding/json, which always escapes U+2028 and U+2029.
func appendString(out []byte, text string) []byte {
	out = append(out, '"')
	for _, char := range []byte(text) {
		if index := strings.IndexByte("\"\\\b\f\n\r\t", char); index >= 0 {
			out = append(out, '\\', `"\bfnrt`[index])
		} else if char < ' ' {
			out = fmt.Appendf(out, `\u%04x`, char)
		} else {
			out = append(out, char)
		}
	}
	return append(out, '"')
}
