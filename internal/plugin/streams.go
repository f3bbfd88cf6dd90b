package plugin

import (
	"fmt"
	"io"

	"crawloperator.dev/operator/internal/plugin/view"
)

// Streams are a command's standard input, output and error.
type Streams struct {
	In          io.Reader
	Out, ErrOut io.Writer
}

// tell writes a message to standard error, since it is not part of a command's output.
func (s Streams) tell(message string) { fmt.Fprintln(view.Escaping(s.ErrOut), message) }
