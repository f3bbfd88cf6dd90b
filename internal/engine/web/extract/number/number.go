// Package number reads a number from text written for people, such as a price. It never guesses.
package number

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// ErrNone is the error for text without a digit. Every other error means that the number is in doubt.
var ErrNone = errors.New("has no number")

var (
	errSeveral = errors.New("has more than one number; pick one with pattern or a narrower selector")
	errTwoWays = errors.New(`can be read two ways; set decimalMark to "." or ","`)
	errSign    = errors.New("may or may not be negative; pick the number with pattern")
	errScaled  = errors.New("has a multiplier or a fraction; pick the digits with pattern, or use type String")

	digitRun = regexp.MustCompile(`\d+(?:[., ']\d+)*`)
	// Groups of three; or of two with a last of three, as in India.
	grouped    = regexp.MustCompile(`^[1-9]\d{0,2}(?:(?:\D\d{3})+|(?:\D\d{2})+\D\d{3})$`)
	scientific = regexp.MustCompile(`^-?(?:0|[1-9]\d*)(?:\.\d+)?[eE][-+]?\d+$`)
	multiplier = regexp.MustCompile(`^(?:[kKmMB](?:\PL|$)|` +
		` ?(?:[kKM](?:\PL|$)|(?i:bn|mn|mio|mrd|mln|mil|tsd|thousand|lakhs?|crores?|тыс|млн|млрд)(?:\PL|$)|` +
		`(?i:[mb]illi[oóa]|trillion|milh|millón)|[千万萬億亿만천억¼-¾⅐-⅞])|[⁰¹²³⁴-⁹])`)
	bareFraction = regexp.MustCompile(`(?:^|[\p{Sc}-]|^\p{Sc} )[.,]$`)
	minus        = regexp.MustCompile(`^- ?(?:\p{Lu}{0,3}\p{Sc}? ?)$|(?:^|[^\pL])-(?:\p{Lu}{0,3}\p{Sc} ?)?$`)
	strayDash    = regexp.MustCompile(`- ?(?:\p{Lu}{0,3}\p{Sc}? ?)$`)
	bracketed    = regexp.MustCompile(`^\p{Sc} ?\(.*\)$|^\([^\pL]*\p{Sc}[^\pL]*\)$`)
)

// Parse finds the one number in text. decimalMark is ".", "," or, if unknown, empty. The digits are kept exactly.
// An error completes a sentence that begins with the text.
func Parse(text, decimalMark string) (json.Number, error) {
	text = strings.TrimSpace(strings.Map(plain, text))
	at := digitRun.FindStringIndex(text)
	if at == nil {
		return "", ErrNone
	}
	before, digits, after := text[:at[0]], text[at[0]:at[1]], text[at[1]:]
	if strings.ContainsAny(after, "0123456789") {
		if decimalMark != "," && scientific.MatchString(text) {
			return json.Number(text), nil
		}
		return "", errSeveral
	}
	if after != "" && multiplier.MatchString(after) {
		return "", errScaled
	}
	if strings.ContainsAny(before, ".,") && bareFraction.MatchString(before) {
		before, digits = before[:len(before)-1], "0"+before[len(before)-1:]+digits
	}
	sign, err := signOf(text, before, after)
	if err != nil {
		return "", err
	}
	value, err := magnitude(digits, decimalMark)
	if err != nil || value == "0" {
		return json.Number(value), err
	}
	return json.Number(sign + value), nil
}

// plain maps the many digits, spaces, dashes and apostrophes of Unicode to ASCII.
func plain(r rune) rune {
	switch {
	case unicode.IsSpace(r):
		return ' '
	case r <= unicode.MaxASCII:
		return r
	case r == '−', unicode.Is(unicode.Pd, r):
		return '-'
	case r == '’', r == 'ʼ', r == '٬':
		return '\''
	case r == '．', r == '٫':
		return '.'
	case r == '，':
		return ','
	case unicode.Is(unicode.Cf, r):
		return -1
	case unicode.IsDigit(r):
		// Unicode keeps each script's digits together, from 0 to 9.
		zero := r
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return '0' + (r-zero)%10
	}
	return r
}

func signOf(text, before, after string) (string, error) {
	switch {
	case after == "-", strings.HasPrefix(after, "- "), strings.HasSuffix(after, ")") && bracketed.MatchString(text):
		// Accountants write a debt so, and shops a bare price or an old one.
		return "", errSign
	case !strings.Contains(before, "-"):
		return "", nil
	case minus.MatchString(before):
		return "-", nil
	case strayDash.MatchString(before):
		return "", errSign
	}
	return "", nil
}

// magnitude turns digits with marks between them into a JSON number.
func magnitude(digits, decimalMark string) (string, error) {
	mark := decimalMark
	if mark == "" {
		var err error
		if mark, err = onlyPossibleMark(digits); err != nil {
			return "", err
		}
	}
	whole, fraction, _ := strings.Cut(digits, mark)
	if i := strings.IndexAny(whole, "., '"); i >= 0 && grouped.MatchString(whole) {
		whole = strings.ReplaceAll(whole, whole[i:i+1], "")
	}
	switch rest := whole + fraction; {
	case decimalMark != "" && strings.ContainsAny(rest, ".,"):
		return "", fmt.Errorf("is not a number with decimalMark %q", decimalMark)
	case strings.ContainsAny(rest, "., '"):
		return "", errSeveral
	}
	value := strings.TrimLeft(whole, "0")
	if value == "" {
		value = "0"
	}
	if fraction = strings.TrimRight(fraction, "0"); fraction != "" {
		value += "." + fraction
	}
	return value, nil
}

func onlyPossibleMark(digits string) (string, error) {
	mark, other := ".", ","
	if strings.Contains(digits, other) {
		mark, other = other, mark
	}
	switch count := strings.Count(digits, mark); {
	case strings.Contains(digits, other):
		return "", errTwoWays
	case count > 1:
		return other, nil
	case count == 1 && !strings.ContainsAny(digits, " '") && grouped.MatchString(digits):
		return "", errTwoWays
	}
	return mark, nil
}
