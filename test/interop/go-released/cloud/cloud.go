// Package cloud stands in for a cloud API. A bucket is a folder, and every call is a line in `.calls`.
package cloud

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// Cloud is a folder.
type Cloud struct {
	Root string
	// OperationTime is how long a change of storage takes.
	OperationTime time.Duration
}

type operation struct {
	Bucket  string    `json:"bucket"`
	Storage string    `json:"storage"`
	EndsAt  time.Time `json:"endsAt"`
}

var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]*$`)

// OwnerOf returns the empty string when there is no such bucket.
func (c Cloud) OwnerOf(name string) (string, error) {
	if err := c.call("look", name); err != nil {
		return "", err
	}
	return c.read(name, "owner")
}

// Create fails if the bucket exists.
func (c Cloud) Create(name, owner string) error {
	if err := c.call("create", name); err != nil {
		return err
	}
	// Renamed into place, so that a crash leaves no bucket without an owner.
	draft, err := os.MkdirTemp(c.Root, ".draft-")
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(draft, "owner"), []byte(owner), 0o644); err != nil {
		return err
	}
	return os.Rename(draft, filepath.Join(c.Root, name))
}

// SetStorage returns the id of an operation, or the empty string if the bucket is already as asked.
func (c Cloud) SetStorage(name, tier string, retentionDays int64) (string, error) {
	if err := c.call("storage", name); err != nil {
		return "", err
	}
	if tier = cmp.Or(tier, "standard"); tier != "standard" && tier != "archive" {
		return "", fmt.Errorf("the cloud has no tier %q: use standard or archive", tier)
	}
	want := fmt.Sprintf("%s %d\n", tier, retentionDays)
	if have, err := c.read(name, "storage"); err != nil || have == want {
		return "", err
	}
	id := fmt.Sprintf("op-%x", rand.Text()[:6])
	data, err := json.Marshal(operation{name, want, time.Now().Add(c.OperationTime)})
	if err != nil {
		return "", err
	}
	return id, cmp.Or(c.call("start", name), os.WriteFile(filepath.Join(c.Root, "."+id), data, 0o644))
}

// Running reports whether an operation goes on. It takes effect when it is first seen to have ended.
func (c Cloud) Running(id string) (bool, error) {
	if err := c.call("poll", id); err != nil {
		return false, err
	}
	data, err := c.read("." + id)
	if err != nil || data == "" {
		return false, err
	}
	var op operation
	if err := json.Unmarshal([]byte(data), &op); err != nil || time.Now().Before(op.EndsAt) {
		return true, err
	}
	err = os.WriteFile(filepath.Join(c.Root, op.Bucket, "storage"), []byte(op.Storage), 0o644)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	return false, os.Remove(filepath.Join(c.Root, "."+id))
}

// SetAccess replaces the bucket's users. Each grant is a name and a role.
func (c Cloud) SetAccess(name string, grants [][2]string) error {
	if err := c.call("access", name); err != nil {
		return err
	}
	var lines []byte
	for _, grant := range grants {
		role := cmp.Or(grant[1], "reader")
		if role != "reader" && role != "writer" {
			return fmt.Errorf("the cloud has no role %q: use reader or writer", role)
		}
		lines = fmt.Appendln(lines, grant[0], role)
	}
	return os.WriteFile(filepath.Join(c.Root, name, "access"), lines, 0o644)
}

// Remove deletes a bucket, whoever owns it.
func (c Cloud) Remove(name string) error {
	if err := c.call("remove", name); err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(c.Root, name))
}

func (c Cloud) read(path ...string) (string, error) {
	data, err := os.ReadFile(filepath.Join(c.Root, filepath.Join(path...)))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(data), err
}

func (c Cloud) call(verb, name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("%q is not a name that the cloud accepts", name)
	}
	if err := os.MkdirAll(c.Root, 0o755); err != nil {
		return err
	}
	calls, err := os.OpenFile(filepath.Join(c.Root, ".calls"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(calls, verb, name)
	return errors.Join(err, calls.Close())
}
