package source

import (
	"bufio"
	"bytes"
	"io"
	"strings"

	"crawloperator.dev/operator/internal/engine/failure"
)

// lineCost is added to the size of each line in the look-ahead, so that empty lines also count toward its limit.
const lineCost = 32

// line is a line without its ending.
type line struct {
	text   string
	number int
	// tooLong means that text is only the line's start.
	tooLong bool
}

// lines reads lines that end in LF, CRLF or CR, with about maxLine bytes of look-ahead.
type lines struct {
	r *bufio.Reader
	// ahead[head:] are read and not yet dropped.
	ahead      []line
	head, size int
	count      int
	// afterCR and inLongLine say what is left over from the last line.
	afterCR, inLongLine bool
	partial             []byte
	err                 error
}

func newLines(r io.Reader) *lines {
	return &lines{r: bufio.NewReaderSize(r, 64<<10)}
}

// peek returns the line i places ahead, unless the input or the look-ahead ends first.
func (l *lines) peek(i int) (line, bool) {
	for l.head+i >= len(l.ahead) {
		if l.size > maxLine {
			return line{}, false
		}
		next, ok := l.read()
		if !ok {
			return line{}, false
		}
		l.ahead = append(l.ahead, next)
		l.size += len(next.text) + lineCost
	}
	return l.ahead[l.head+i], true
}

// drop discards n lines that peek has returned.
func (l *lines) drop(n int) {
	for _, dropped := range l.ahead[l.head : l.head+n] {
		l.size -= len(dropped.text) + lineCost
	}
	if l.head += n; l.head*2 >= len(l.ahead) {
		l.ahead = l.ahead[:copy(l.ahead, l.ahead[l.head:])]
		l.head = 0
	}
}

// failure returns the error that ended the input, if it was not a clean end.
func (l *lines) failure() error {
	if failure.AtEnd(l.err) {
		return nil
	}
	return l.err
}

func (l *lines) read() (line, bool) {
	l.partial = l.partial[:0]
	for l.err == nil {
		piece, ended := l.piece()
		switch {
		case l.inLongLine:
			l.inLongLine = !ended
		case len(l.partial)+len(piece) > maxLine:
			// It is reported now rather than at its end, which may never come.
			l.inLongLine = !ended
			// Only its start is kept: that tells what kind of line it is, and leaves the look-ahead room for the next.
			return l.finish(l.partial[:2*maxRaw], true)
		case ended && len(l.partial) == 0:
			return l.finish(piece, false)
		default:
			if l.partial = append(l.partial, piece...); ended {
				return l.finish(l.partial, false)
			}
		}
	}
	if failure.AtEnd(l.err) && len(l.partial) > 0 {
		return l.finish(l.partial, false)
	}
	return line{}, false
}

// piece returns the buffered bytes up to the next line ending, and waits for input only if there are none.
func (l *lines) piece() (piece []byte, ended bool) {
	if _, l.err = l.r.Peek(1); l.err != nil {
		return nil, false
	}
	buffered, _ := l.r.Peek(l.r.Buffered())
	if l.afterCR && buffered[0] == '\n' {
		l.afterCR = false
		_, _ = l.r.Discard(1)
		return nil, false
	}
	// The window keeps a file of CR endings from being searched to the buffer's end for each line.
	piece = buffered[:min(len(buffered), 512)]
	for _, ending := range []byte{'\n', '\r'} {
		if i := bytes.IndexByte(piece, ending); i >= 0 {
			piece, ended = piece[:i], true
		}
	}
	taken := len(piece)
	l.afterCR = ended && buffered[taken] == '\r'
	if ended {
		taken++
	}
	_, _ = l.r.Discard(taken)
	return piece, ended
}

func (l *lines) finish(text []byte, tooLong bool) (line, bool) {
	l.count++
	return line{text: string(text), number: l.count, tooLong: tooLong}, true
}

// isBlank is also true of a spreadsheet's empty row, and of the end-of-file mark of DOS.
func isBlank(s string) bool {
	return strings.Trim(trim(s), delimiters+"\" \x1a") == ""
}

// isComment is also true of the fence around a list that was copied from Markdown.
func isComment(s string) bool {
	s = trim(s)
	return strings.HasPrefix(s, "#") || strings.HasPrefix(s, "// ") || strings.HasPrefix(s, "```")
}
