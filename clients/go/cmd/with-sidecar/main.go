// Command with-sidecar runs an operator beside a local sidecar, against the cluster of your kubeconfig.
//
//	with-sidecar --operator NAME --track TYPE -- go run ./cmd
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"

	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"kubectl-reconcile.dev/clients/go/localsidecar"
	"kubectl-reconcile.dev/clients/go/sidecar"
)

func main() {
	args := os.Args[1:]
	split := slices.Index(args, "--")
	if split < 0 || split == len(args)-1 {
		fmt.Fprintln(os.Stderr, "usage: with-sidecar --operator NAME --track TYPE [SIDECAR FLAG...] -- COMMAND...")
		os.Exit(2)
	}
	var exit *exec.ExitError
	if err := run(slices.Clone(args[:split]), args[split+1:]); errors.As(err, &exit) {
		os.Exit(max(exit.ExitCode(), 1))
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(flags, command []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cluster, err := config.GetConfig()
	if err != nil {
		return err
	}
	local, err := localsidecar.Start(ctx, cluster, flags...)
	if err != nil {
		return err
	}
	defer local.Stop()
	operator := exec.CommandContext(ctx, command[0], command[1:]...)
	operator.Cancel = func() error { return operator.Process.Signal(syscall.SIGTERM) }
	operator.Env = append(os.Environ(), sidecar.AddressVariable+"="+local.Address)
	operator.Stdin, operator.Stdout, operator.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := operator.Run(); ctx.Err() == nil {
		return err
	}
	return nil
}
