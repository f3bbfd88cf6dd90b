// Package plugin is the command line of the kubectl plugin.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"crawloperator.dev/operator/internal/plugin/local"
	"crawloperator.dev/operator/internal/plugin/view"
)

// The exit codes.
const (
	exitFailed      = 1
	exitBadInput    = 2
	exitInterrupted = 130
)

// errJobFailed ends a command whose output has already said why.
var errJobFailed = errors.New("the job failed")

// Streams are a command's standard input, output and error.
type Streams struct {
	In          io.Reader
	Out, ErrOut io.Writer
}

// app is what the commands share.
type app struct {
	Streams

	kube kubeFlags
}

// Main runs a command line and returns its exit code.
func Main(ctx context.Context, args []string, streams Streams) int {
	a := &app{Streams: streams}
	root := a.root()
	root.SetArgs(args)
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := cmd.ValidateFlagGroups() // Cobra would check this later, and it too is a mistake of usage.
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	_, bad := errors.AsType[local.InputError](err)
	switch {
	case err == nil, closedPipe(err):
		return 0
	case errors.Is(err, errJobFailed):
		return exitFailed
	case ctx.Err() != nil && errors.Is(err, ctx.Err()):
		return exitInterrupted
	case !started:
		a.tell(fmt.Sprintf("error: %v\nSee \"%s --help\".", err, cmd.CommandPath()))
		return exitBadInput
	}
	a.tell("error: " + err.Error() + hint(err))
	if bad {
		return exitBadInput
	}
	return exitFailed
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "kubectl-crawl",
		Short: "Run web crawls, and see what became of every URL",
		Long: `Run web crawls, and see what became of every URL.

Commands take the name of a CrawlJob on the cluster, or --dir for a crawl that
"kubectl crawl run" made on this machine.`,
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl crawl"},
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.ErrOut)
	a.kube.addTo(root.PersistentFlags())
	root.SetUsageFunc(printUsage)
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Crawl on this machine:", []*cobra.Command{a.runCommand()}},
		{"Look at a crawl:", []*cobra.Command{a.statusCommand(), a.resultsCommand(), a.urlsCommand(), a.explainCommand(), a.policyCommand()}},
		{"Steer a crawl:", []*cobra.Command{a.redriveCommand(), a.rerunCommand(), a.suspendCommand(), a.resumeCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(a.versionCommand(), optionsCommand())
	return root
}

// tell writes a remark that is no part of a command's output.
func (a *app) tell(message string) { fmt.Fprintln(view.Escaping(a.ErrOut), message) }

// closedPipe reports whether the output's reader has had enough, as in "results | head". A broken connection to
// the cluster has the same error number, but no path.
func closedPipe(err error) bool {
	write, ok := errors.AsType[*os.PathError](err)
	return ok && errors.Is(write, syscall.EPIPE)
}

func badInput(err error) error { return local.InputError{Err: err} }

func hint(err error) string {
	switch {
	case apierrors.IsForbidden(err):
		return "\nThe operator adds the rights that this plugin needs to the view and edit roles; reading results needs edit."
	case apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err):
		return "\nIs crawl-operator installed on this cluster?"
	case apierrors.IsNotFound(err):
		return "\n\"kubectl get crawl -A\" lists the jobs of every namespace."
	case errors.Is(err, syscall.ECONNREFUSED), errors.Is(err, os.ErrDeadlineExceeded):
		return "\nCheck --context and --kubeconfig, or use --dir for a crawl that ran on this machine."
	}
	return ""
}
