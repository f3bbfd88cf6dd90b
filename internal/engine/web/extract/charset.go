package extract

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/charmap"

	"crawloperator.dev/operator/internal/text/xmldecl"
)

// metaSearchLength is how far a meta tag is looked for. The standard's 1,024 bytes are too few for real pages,
// and browsers go on past them.
const metaSearchLength = 64 << 10

// givenCharset returns the standard name of the charset that the job, a byte order mark or the header gives, in
// that order, or "".
func givenCharset(override string, body []byte, header string) string {
	var marked string
	switch {
	case bytes.HasPrefix(body, []byte("\xef\xbb\xbf")):
		marked = "utf-8"
	case bytes.HasPrefix(body, []byte("\xff\xfe")):
		marked = "utf-16le"
	case bytes.HasPrefix(body, []byte("\xfe\xff")):
		marked = "utf-16be"
	}
	for _, label := range []string{override, marked, header} {
		if name := standardName(label); name != "" {
			return name
		}
	}
	return ""
}

func standardName(label string) string {
	if label == "" || label == "utf-8" {
		return label
	}
	_, name := charset.Lookup(label)
	return name
}

// toUTF8 decodes body from the named charset, or without a name from the one that it declares itself.
func toUTF8(body []byte, name, mediaType string) (text []byte, lossy bool) {
	if name == "" && isPlainASCII(body) {
		return body, false
	}
	if name == "" {
		name = declaredCharset(body, mediaType)
	}
	if (name == "" || name == "utf-8") && utf8.Valid(body) {
		return body, false
	}
	encoding, _ := charset.Lookup(cmp.Or(name, "windows-1252"))
	text, err := encoding.NewDecoder().Bytes(body)
	return text, err != nil || bytes.ContainsRune(text, utf8.RuneError)
}

// isPlainASCII reports whether body means the same in any charset that it could declare. ISO-2022-JP needs ESC.
func isPlainASCII(body []byte) bool {
	rest := body
	for ; len(rest) >= 8; rest = rest[8:] {
		if binary.LittleEndian.Uint64(rest)&0x8080808080808080 != 0 {
			return false
		}
	}
	return !slices.ContainsFunc(rest, func(c byte) bool { return c >= utf8.RuneSelf }) && bytes.IndexByte(body, 0x1b) < 0
}

// declaredCharset returns the charset that a meta tag or an XML declaration names, or "".
func declaredCharset(body []byte, mediaType string) string {
	format := formatOf(mediaType, bytes.TrimLeft(body, whiteSpace))
	if format == htmlFormat {
		if name := metaCharset(body); name != "" {
			return name
		}
	}
	_, name := xmldecl.Charset(head(body))
	return name
}

func metaCharset(body []byte) string {
	tokens := html.NewTokenizer(bytes.NewReader(body[:min(len(body), metaSearchLength)]))
	for read, inBody := 0, false; !inBody || read < sniffLength; {
		kind := tokens.Next()
		if kind == html.ErrorToken {
			break
		}
		raw := tokens.Raw()
		read += len(raw)
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken {
			continue
		}
		if read < sniffLength {
			// The standard's first look finds a meta tag even in a script.
			tokens.NextIsNotRawText()
		}
		inBody = inBody || hasPrefixFold(raw, "<body")
		if hasPrefixFold(raw, "<meta") {
			// Given ASCII without a declaration, the library answers with this very value.
			ascii := bytes.Map(func(r rune) rune { return min(r, '~') }, raw)
			if encoding, name, _ := charset.DetermineEncoding(ascii, ""); encoding != charmap.Windows1252 {
				return name
			}
		}
	}
	return ""
}

func hasPrefixFold(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && strings.EqualFold(string(b[:len(prefix)]), prefix)
}
