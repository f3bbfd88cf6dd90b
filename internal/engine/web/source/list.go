package source

import (
	"fmt"
	"io"
	"iter"
	"strings"

	"crawloperator.dev/operator/internal/engine/failure"
)

// List reads a list of URLs: text, CSV, TSV or JSON Lines, plain or gzipped. name is the file's name, key or URL,
// and only a hint. column names the column or JSON key that holds the URLs, and may be empty.
// An error comes last. It wraps r's error, or else is a *failure.Failure.
func List(r io.Reader, name, column string) iter.Seq2[Row, error] {
	return rows(func(emit func(Row) error) error {
		in := newLines(decode(gunzip(r)))
		column := trim(column)
		t, err := sniff(in, name, column)
		switch {
		case err != nil:
			return err
		case t != nil:
			return t.read(in, emit)
		}
		return readLines(in, emit, func(number int, text string) Row {
			if strings.HasPrefix(text, "{") {
				return jsonRow(number, text, column)
			}
			return textRow(number, text)
		})
	})
}

// readLines reads a file that has one entry a line.
func readLines(in *lines, emit func(Row) error, parse func(number int, text string) Row) error {
	for {
		l, ok := in.peek(0)
		if !ok {
			return in.failure()
		}
		in.drop(1)
		var row Row
		switch text := trim(l.text); {
		case l.tooLong:
			row = longRow(l)
		case isBlank(text) || isComment(text):
			continue
		default:
			row = parse(l.number, text)
		}
		if err := emit(row); err != nil {
			return err
		}
	}
}

// longRow shows none of the text, since a cut could fall inside a password, where nothing marks it as one.
func longRow(l line) Row {
	return badRow(l.number, fmt.Sprintf("(line %d)", l.number), failure.TooLarge, "the line is longer than the limit of 1 MiB")
}

// textRow takes commas and single spaces as part of the URL, but not what could only be a second value.
func textRow(number int, text string) Row {
	if text[0] == '"' {
		if quoted, ok := strings.CutSuffix(strings.TrimRight(text[1:], delimiters), `"`); ok {
			text = trim(strings.ReplaceAll(quoted, `""`, `"`))
		}
	}
	if strings.IndexByte(text, ' ') < 0 && strings.IndexByte(text, '\t') < 0 {
		return urlRow(number, text)
	}
	for _, comment := range []string{" #", "\t#"} {
		text, _, _ = strings.Cut(text, comment)
	}
	text = trim(text)
	for _, gap := range []string{"\t", ", ", "; ", " http://", " https://"} {
		if looksLikeURL(text) && strings.Contains(text, gap) {
			return badRow(number, text, BadLine, "more follows the URL; put one URL on a line, or give the file a header row")
		}
	}
	return urlRow(number, text)
}
