package extract

import (
	"bytes"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"crawloperator.dev/operator/internal/engine/web/extract/jsondoc"
)

type format string

const (
	htmlFormat   format = "HTML"
	xmlFormat    format = "XML"
	jsonFormat   format = "JSON"
	plainFormat  format = "plain text"
	binaryFormat format = "not text"
)

// sniffLength is how much of a body's start decides its format.
const sniffLength = 1024

// content is a body in UTF-8, with the format that it really has.
type content struct {
	format format
	text   []byte
	// lossy is set when bytes that mean nothing in the charset were replaced.
	lossy bool
}

// source is the text without a byte order mark or leading white space.
func (c *content) source() []byte { return bytes.TrimLeft(c.text, "\ufeff"+whiteSpace) }

const whiteSpace = " \t\r\n\f"

func (p *Page) decoded() *content {
	if p.content != nil {
		return p.content
	}
	c := &content{format: binaryFormat}
	p.content = c
	mediaType, declared := splitContentType(p.header.Get("Content-Type"))
	encoding := givenCharset(p.charset, p.body, declared)
	if strings.HasPrefix(encoding, "utf-16") || !isBinary(mediaType, p.body) {
		c.text, c.lossy = toUTF8(p.body, encoding, mediaType)
		c.format = formatOf(mediaType, c.source())
	}
	return c
}

// describe says what the page is, for a failure's detail.
func (p *Page) describe() string {
	format := p.decoded().format
	if format == binaryFormat {
		return string(format) + " (" + http.DetectContentType(p.body) + ")"
	}
	return string(format)
}

// splitContentType is more lenient than package mime, which gives up on a header with any flaw.
func splitContentType(header string) (mediaType, charset string) {
	mediaType, parameters, _ := strings.Cut(strings.ToLower(header), ";")
	_, charset, _ = strings.Cut(parameters, "charset=")
	if end := strings.IndexAny(charset, ";,"); end >= 0 {
		charset = charset[:end]
	}
	return strings.TrimSpace(mediaType), strings.Trim(charset, `"' `)
}

func head(b []byte) []byte { return b[:min(len(b), sniffLength)] }

// isBinary goes by the bytes, since servers send PDFs as text/html and pages as application/octet-stream.
func isBinary(mediaType string, body []byte) bool {
	start := bytes.TrimLeft(head(body), whiteSpace)
	switch {
	case bytes.HasPrefix(start, []byte("%PDF-")):
		return true
	case bytes.HasPrefix(start, []byte("<")) && (strings.Contains(mediaType, "html") || isXMLType(mediaType)):
		return false
	case bytes.IndexByte(start, 0) >= 0:
		return true
	case utf8.Valid(body):
		return false
	}
	saysText := strings.HasPrefix(mediaType, "text/") || strings.Contains(mediaType, "json") || isXMLType(mediaType)
	return !saysText && mediaType != "" || slices.ContainsFunc(start, func(c byte) bool { return c < '\t' })
}

func isXMLType(mediaType string) bool { return strings.HasSuffix(mediaType, "xml") }

func formatOf(mediaType string, source []byte) format {
	start := head(source)
	switch {
	case bytes.HasPrefix(start, []byte("<")):
		return markupFormat(mediaType, start)
	case strings.Contains(mediaType, "json"), startsAsJSON(start):
		return jsonFormat
	case strings.Contains(mediaType, "html"), len(start) == 0:
		return htmlFormat
	}
	return plainFormat
}

func markupFormat(mediaType string, start []byte) format {
	saysXML := isXMLType(mediaType) && !strings.Contains(mediaType, "html")
	for _, prefix := range []string{"<?xml", "<rss", "<feed"} {
		saysXML = saysXML || bytes.HasPrefix(start, []byte(prefix))
	}
	if saysXML && !rootIsHTML.Match(start) {
		return xmlFormat
	}
	return htmlFormat
}

// rootIsHTML finds XHTML, which is read as HTML: browsers do so when it is served as such, so it is often not
// well formed.
var rootIsHTML = regexp.MustCompile(`(?is)^(?:\s|<\?.*?>|<!--.*?-->)*<(?:!doctype html|html)`)

func startsAsJSON(start []byte) bool {
	if len(start) == 0 || start[0] != '{' && start[0] != '[' {
		return false
	}
	err := jsondoc.Check(start)
	return err == nil || errors.Is(err, jsondoc.ErrCut)
}
