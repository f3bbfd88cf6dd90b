package extract

import (
	"regexp"
	"strings"

	"crawloperator.dev/operator/internal/engine/web/extract/jsondoc"
)

// jsonWrapping is what templates put around JSON in a script: comment marks, CDATA marks and a semicolon.
var jsonWrapping = regexp.MustCompile(`^(?:\s|<!--|<!\[CDATA\[|//|/\*|\*/)+|(?:\s|;|-->|\]\]>|//|/\*|\*/)+$`)

// parseEmbedded parses JSON that is embedded in a page. It accepts jsonWrapping, and line breaks inside strings,
// which are common in JSON-LD.
func parseEmbedded(source string) (jsondoc.Value, error) {
	v, err := jsondoc.Parse([]byte(source))
	if err == nil {
		return v, nil
	}
	source = strings.Map(func(r rune) rune { return max(r, ' ') }, source)
	if v, again := jsondoc.Parse([]byte(jsonWrapping.ReplaceAllString(source, ""))); again == nil {
		return v, nil
	}
	return v, err
}
