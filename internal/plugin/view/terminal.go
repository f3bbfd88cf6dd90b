// Package view draws jobs, URLs and policies for people.
package view

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// terminalSize reports the size of the terminal that w is, if it is one.
func terminalSize(w io.Writer) (width, height int, ok bool) {
	file, isFile := w.(*os.File)
	if !isFile {
		return 0, 0, false
	}
	width, height, err := term.GetSize(int(file.Fd()))
	return width, height, err == nil
}

// IsTerminal reports whether w is a terminal.
func IsTerminal(w io.Writer) bool {
	_, _, ok := terminalSize(w)
	return ok
}

// Data returns the writer for data from sites: w itself, unless it is a terminal.
func Data(w io.Writer) io.Writer {
	if IsTerminal(w) {
		return Escaping(w)
	}
	return w
}

// Escaping returns a writer that spells out whatever a terminal would act on, as \u009b. JSON stays the same JSON.
func Escaping(w io.Writer) io.Writer { return &escaper{w: w} }

type escaper struct {
	w io.Writer
	// held is the start of a character whose rest has yet to be written.
	held []byte
}

func (e *escaper) Write(p []byte) (int, error) {
	rest := append(e.held, p...) //nolint:gocritic // held is replaced below.
	out := make([]byte, 0, len(rest))
	for utf8.FullRune(rest) {
		r, size := utf8.DecodeRune(rest)
		rest = rest[size:]
		switch {
		case r == '\n' || r == '\t' || (r == '\r' && bytes.HasPrefix(rest, []byte("\n"))):
			out = append(out, byte(r))
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	e.held = bytes.Clone(rest)
	if _, err := e.w.Write(out); err != nil {
		return 0, err
	}
	return len(p), nil
}
