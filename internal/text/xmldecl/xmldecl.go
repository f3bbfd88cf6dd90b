// Package xmldecl reads the declaration at the start of an XML document.
package xmldecl

import (
	"regexp"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
)

var declaration = regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']\s*([\w.:-]+)`)

// Charset returns the declared encoding and its standard name, or nil and "". It ignores a claim of UTF-16: text in
// which the claim could be read as ASCII is not that.
func Charset(start []byte) (encoding.Encoding, string) {
	if match := declaration.FindSubmatch(start); match != nil {
		if declared, name := charset.Lookup(string(match[1])); !strings.HasPrefix(name, "utf-16") {
			return declared, name
		}
	}
	return nil, ""
}
