// Command kubectl-crawl is the kubectl plugin.
package main

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"
	_ "golang.org/x/crypto/x509roots/fallback" // A CI image may have no CA roots.

	"crawloperator.dev/operator/internal/engine/gcpacing"
	"crawloperator.dev/operator/internal/plugin"
)

func main() {
	gcpacing.Tune(0)
	// A closed pipe must come back as an error, so that leases and reader pods are given up.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second Ctrl-C ends the process at once.

	args := os.Args[1:]
	// kubectl completes a plugin's arguments by running a program of this name, which can be a link to this one.
	if filepath.Base(os.Args[0]) == "kubectl_complete-crawl" {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	os.Exit(plugin.Main(ctx, args, plugin.Streams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
}
