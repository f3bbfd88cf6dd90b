// Package configvalue reads the values of Secrets and ConfigMaps, which often come from a file that an editor saved.
package configvalue

import (
	"iter"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns value without its byte order mark and final line breaks.
func Text(value []byte) string {
	// These decoders replace what they cannot read, and never fail.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), value)
	return strings.TrimRight(string(decoded), "\r\n")
}

// Word is Text for a value in which surrounding space cannot be meant.
func Word(value []byte) string { return strings.TrimSpace(Text(value)) }

// Lines yields the trimmed lines of value that are neither blank nor comments, with their numbers.
func Lines(value []byte) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i, line := range strings.Split(Text(value), "\n") {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !yield(i+1, line) {
				return
			}
		}
	}
}

// Words is Lines for lists whose items hold no space. A line may have several, and may end in a comment.
func Words(value []byte) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for number, line := range Lines(value) {
			for word := range strings.FieldsSeq(line) {
				if word[0] == '#' {
					break
				}
				if word = strings.TrimSuffix(word, ","); word != "" && !yield(number, word) {
					return
				}
			}
		}
	}
}
