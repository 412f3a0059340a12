// Package localsidecar runs the real sidecar outside a pod: beside envtest, or for "make run".
// The programs reconcile-sidecar and kubectl-reconcile must be on PATH.
package localsidecar

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"k8s.io/client-go/rest"
)

const (
	startTimeout = time.Minute
	// The sidecar needs a moment to hand over its Lease and its open attempts.
	stopTimeout = 30 * time.Second
)

// Sidecar is a running reconcile-sidecar.
type Sidecar struct {
	// Address is the value for RECONCILE_SIDECAR_ADDRESS.
	Address string

	folder string
	cancel context.CancelFunc
	exited chan struct{}
}

// Start installs the sidecar's CRD in the cluster, starts the sidecar with these flags, and returns once it
// has synced. The flags need --operator, and --track or --config. The tracked CRDs must be installed.
// The sidecar's warnings and errors go to stderr. The context limits only the start.
func Start(ctx context.Context, config *rest.Config, flags ...string) (_ *Sidecar, err error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := installCRD(ctx, config); err != nil {
		return nil, fmt.Errorf("installing the sidecar's CRD: %w", err)
	}
	// Only this user can reach the folder, and so the credentials and the socket.
	folder, err := os.MkdirTemp("", "sidecar")
	if err != nil {
		return nil, err
	}
	running, stop := context.WithCancel(context.Background())
	s := &Sidecar{Address: "unix:" + filepath.Join(folder, "api"), folder: folder, cancel: stop}
	defer func() {
		if err != nil {
			s.Stop()
		}
	}()
	kubeconfig := filepath.Join(folder, "kubeconfig")
	if err := writeKubeconfig(config, kubeconfig); err != nil {
		return nil, err
	}
	command := exec.CommandContext(running, "reconcile-sidecar", append(flags, "--kubeconfig", kubeconfig, "--listen", s.Address)...)
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = stopTimeout
	log, logWriter := io.Pipe()
	var stderr strings.Builder
	command.Stdout, command.Stderr = logWriter, io.MultiWriter(os.Stderr, &stderr)
	if err := command.Start(); err != nil {
		return nil, withInstallHint(err)
	}
	synced := make(chan struct{}, 1)
	s.exited = make(chan struct{})
	go readLog(log, synced)
	go func() {
		command.Wait()
		logWriter.Close()
		close(s.exited)
	}()
	select {
	case <-synced:
		return s, nil
	case <-s.exited:
		return nil, fmt.Errorf("the sidecar ended with %s: %s", command.ProcessState, strings.TrimSpace(stderr.String()))
	case <-ctx.Done():
		return nil, fmt.Errorf("the sidecar has not synced (%w): its warnings on stderr say why", ctx.Err())
	}
}

// Stop ends the sidecar, and waits for it. Stop the manager first.
func (s *Sidecar) Stop() {
	s.cancel()
	if s.exited != nil {
		<-s.exited
	}
	os.RemoveAll(s.folder)
}

func readLog(log io.Reader, synced chan<- struct{}) {
	for lines := bufio.NewReader(log); ; {
		line, err := lines.ReadBytes('\n')
		var entry struct{ Level, Msg string }
		if json.Unmarshal(line, &entry) != nil || entry.Level != "info" {
			os.Stderr.Write(line)
		} else if entry.Msg == "synced" && len(synced) == 0 {
			synced <- struct{}{}
		}
		if err != nil {
			return
		}
	}
}

func withInstallHint(err error) error {
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("%w: install kubectl-reconcile's npm package, as its docs/how-to/install.md says", err)
	}
	return err
}
