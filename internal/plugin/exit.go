package plugin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"crawloperator.dev/operator/internal/plugin/local"
)

// The exit codes.
const (
	exitFailed      = 1
	exitBadInput    = 2
	exitInterrupted = 130
)

// errJobFailed ends a command whose output has already said why.
var errJobFailed = errors.New("the job failed")

// usageError is a command line that was refused before the command began.
type usageError struct {
	cause   error
	command string
}

func (e usageError) Error() string { return fmt.Sprintf("%v\nSee \"%s --help\".", e.cause, e.command) }
func (e usageError) Unwrap() error { return e.cause }

// exitStatus returns the exit code for a command's error, and the message to print, if any.
func exitStatus(ctx context.Context, err error) (code int, message string) {
	switch {
	case err == nil, closedPipe(err):
		return 0, ""
	case errors.Is(err, errJobFailed):
		return exitFailed, ""
	case ctx.Err() != nil && errors.Is(err, ctx.Err()):
		return exitInterrupted, ""
	case errors.As(err, new(usageError)):
		return exitBadInput, "error: " + err.Error()
	case errors.As(err, new(local.InputError)):
		return exitBadInput, "error: " + err.Error() + hint(err)
	}
	return exitFailed, "error: " + err.Error() + hint(err)
}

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
