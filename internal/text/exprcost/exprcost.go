// Package exprcost weighs a user's expressions before they are compiled. The manager compiles everyone's, and 2 KiB of
// regular expression can take 400 MB.
//
// Weights are upper bounds read off the text, since parsing is itself dear and patterns hide inside other languages.
package exprcost

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// The unit is one instruction of a compiled pattern, which takes about 250 bytes and half a microsecond to make.
const (
	limit = 200_000
	// maxRepeat bounds the product of nested counts: the regexp package refuses more.
	maxRepeat = 1000
	// unicodeClass is the weight of a class such as \pL, and classLength the bytes that would spell it out.
	unicodeClass, classLength = 150, 1500
	// foldedRange is the weight of a range that ends beyond ASCII, which (?i) goes through rune by rune.
	foldedRange = 5000
	// maxOnePass is the most instructions at which an anchored pattern gets a table of runes for each.
	maxOnePass = 1000
)

var (
	repeat       = regexp.MustCompile(`(\)|\\E)?\{(?:\d+,)?(\d+),?\}`)
	foldFlag     = regexp.MustCompile(`\(\?[a-zA-Z]*i`)
	wideRange    = regexp.MustCompile(`-(?:[^\x00-\x7f]|\\x\{)`)
	sequenceStep = regexp.MustCompile(`/[\s\pZ\v\x85]*\(`)

	errPattern = errors.New("too costly to compile, with the expressions before it; " +
		`write + or * in place of large counts such as {1,1000}, and use fewer classes such as \pL`)
	errSequence = errors.New("too costly to compile, with the expressions before it; use fewer steps such as /(a, b)")
)

// Meter is what one manifest's expressions have spent together.
type Meter struct{ spent float64 }

func (b *Meter) spend(weight float64, refusal error) error {
	if b.spent+weight > limit {
		return refusal
	}
	b.spent += weight
	return nil
}

// Pattern pays for a regular expression, or for text that holds some verbatim.
func (b *Meter) Pattern(source string) error {
	size, factor := len(source), 1
	for _, m := range repeat.FindAllStringSubmatch(source, -1) {
		count, _ := strconv.Atoi(m[2]) // Too many digits give the largest number.
		if count = min(max(count, 1), maxRepeat); m[1] == "" {
			size += count
		} else {
			factor = min(factor*count, maxRepeat)
		}
	}
	size *= factor
	classes := strings.Count(source, `\p`) + strings.Count(source, `\P`)
	// What is merely as large as its text is bounded by the size of a manifest.
	weight := size - len(source) + classes*unicodeClass
	if foldFlag.MatchString(source) {
		weight += len(wideRange.FindAllString(source, -1)) * foldedRange
	}
	if strings.Contains(source, "^") || strings.Contains(source, `\A`) {
		weight += min(size, maxOnePass) * (len(source) + classes*classLength) / 50
	}
	return b.spend(float64(weight), errPattern)
}

// CSS pays for a selector, which can hold patterns in :matches() and [name#=pattern].
func (b *Meter) CSS(source string) error {
	if !strings.Contains(source, "(") && !strings.Contains(source, "#=") {
		return nil
	}
	return b.Pattern(source)
}

// XPath pays for an expression. Each alternative of a step such as /(a, b) gets its own copy of the path before it.
func (b *Meter) XPath(source string) error {
	copies := math.Pow(float64(strings.Count(source, ",")+1), float64(len(sequenceStep.FindAllString(source, -1))))
	if err := b.spend((copies-1)*float64(len(source)), errSequence); err != nil {
		return err
	}
	return b.Pattern(source)
}
