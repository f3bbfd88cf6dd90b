package source

import (
	"bufio"
	"io"
	"iter"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/failure"
	"crawloperator.dev/operator/internal/engine/web/weburl"
	"crawloperator.dev/operator/internal/text/xmldecl"
)

// Sitemap reads the sitemap found at a URL: XML, an index, RSS, Atom or text, plain or gzipped.
// An error comes last. It wraps r's error, or else is a *failure.Failure.
func Sitemap(r io.Reader, at weburl.URL) iter.Seq2[Row, error] {
	return rows(func(emit func(Row) error) error {
		in := bufio.NewReader(decode(&sizeLimit{r: gunzip(r), left: maxSitemapSize}))
		// An error here comes again on the next read, after the bytes before it.
		start, _ := in.Peek(in.Size())
		if err := checkIsText(string(start[:min(len(start), 16)])); err != nil {
			return err
		}
		if text := trim(string(start)); text != "" && text[0] != '<' {
			// Only the user's own lists may carry methods and headers, so no line is read as JSON.
			return readLines(newLines(in), emit, textRow)
		}
		return readXML(asDeclared(in, start), at, emit)
	})
}

// asDeclared leaves UTF-8 alone, since its decoder would hide the bytes for which a row is refused.
func asDeclared(r io.Reader, start []byte) io.Reader {
	encoding, name := xmldecl.Charset(start)
	if encoding == nil || name == "utf-8" {
		return r
	}
	return encoding.NewDecoder().Reader(r)
}

// sizeLimit fails once more than left bytes have been read.
type sizeLimit struct {
	r    io.Reader
	left int
}

func (s *sizeLimit) Read(p []byte) (int, error) {
	n, err := s.r.Read(p)
	if s.left -= n; s.left < 0 {
		return 0, failure.New(api.Permanent, failure.TooLarge, "the sitemap is larger than the limit of 50 MiB unpacked")
	}
	return n, err
}
