package source

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"crawloperator.dev/operator/internal/engine/failure"
	"crawloperator.dev/operator/internal/text/safetext"
)

const (
	// delimiters are in order of preference: the earlier ones are rarer inside a cell.
	delimiters = "\t;,|"
	maxColumns = 16384
)

// table is the shape of a CSV or TSV file.
type table struct {
	delimiter byte
	// names are the header's cells, which are all empty in a file without one.
	names []string
	// urlAt is the index of the column of URLs.
	urlAt int
	// keys are the columns' names in meta, as JSON.
	keys [][]byte
}

func newTable(delimiter byte, names []string, urlAt int) *table {
	t := &table{delimiter: delimiter, names: names, urlAt: urlAt}
	taken := map[string]bool{}
	for i, name := range names {
		if name == "" {
			name = fmt.Sprintf("column%d", i+1)
		}
		for taken[name] {
			name += fmt.Sprintf("_%d", i+1)
		}
		taken[name] = true
		t.keys = append(t.keys, safetext.AppendJSON(nil, name))
	}
	return t
}

func (t *table) read(in *lines, emit func(Row) error) error {
	for {
		first, ok := in.peek(0)
		if !ok {
			return in.failure()
		}
		cells, span := splitRecord(in, 0, t.delimiter, len(t.names))
		if cells == nil && in.failure() != nil {
			return in.failure()
		}
		skip := t.isComment(first.text, cells)
		if skip {
			span = 1
		}
		in.drop(span)
		if skip || cells != nil && t.isFiller(cells) {
			continue
		}
		if err := emit(t.row(first, cells)); err != nil {
			return err
		}
	}
}

// isComment tells a comment from a row whose first cell is an id such as #1001.
func (t *table) isComment(text string, cells []string) bool {
	if !isComment(text) {
		return false
	}
	return !startsWithID(trim(text)) || t.urlAt >= len(cells) || !looksLikeURL(cells[t.urlAt])
}

func startsWithID(text string) bool {
	return strings.HasPrefix(text, "#") && !strings.HasPrefix(text, "# ")
}

// isFiller is true of an empty row, and of a repeat of the header, as concatenated files have.
func (t *table) isFiller(cells []string) bool {
	return countNonEmpty(cells) == 0 || len(cells) == 1 && isBlank(cells[0]) || slices.Equal(cells, t.names)
}

func (t *table) row(first line, cells []string) Row {
	switch {
	case first.tooLong:
		return longRow(first)
	case cells == nil:
		return badRow(first.number, first.text, BadLine, "a quoted cell is not closed")
	case countNonEmpty(cells[min(len(cells), len(t.names)):]) > 0:
		why := fmt.Sprintf("the row has more than the table's %d columns; quote any value that holds %q", len(t.names), t.delimiter)
		return badRow(first.number, first.text, BadLine, why)
	case slices.ContainsFunc(cells, func(cell string) bool { return !utf8.ValidString(cell) }):
		return notUTF8(first.number, first.text)
	}
	var row Row
	if t.urlAt < len(cells) && cells[t.urlAt] != "" {
		row = urlRow(first.number, cells[t.urlAt])
	} else {
		row = badRow(first.number, first.text, failure.BadURL, fmt.Sprintf("the row has no URL under %s", t.keys[t.urlAt]))
	}
	row.Meta = t.meta(cells)
	return row
}

// meta keeps every cell a string, because 007 and 1e5 are ids as often as they are numbers.
func (t *table) meta(cells []string) []byte {
	var meta []byte
	for i, cell := range cells[:min(len(cells), len(t.names))] {
		if i == t.urlAt || cell == "" && t.names[i] == "" {
			continue
		}
		meta = append(append(append(meta, ','), t.keys[i]...), ':')
		// AppendJSON would escape U+2028 in a plain cell too, and rows are compared by the bytes of their stored meta.
		if strings.ContainsFunc(cell, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
			meta = safetext.AppendJSON(meta, cell)
		} else {
			meta = append(append(append(meta, '"'), cell...), '"')
		}
	}
	if meta == nil {
		return nil
	}
	meta[0] = '{'
	return append(meta, '}')
}

func countNonEmpty(cells []string) int {
	n := 0
	for _, cell := range cells {
		if cell != "" {
			n++
		}
	}
	return n
}
