package source

import (
	"cmp"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
)

// maxPreamble is how many records may come before a list's first URL for a header among them to be found.
const maxPreamble = 200

// urlNames are the headers that mark a column of URLs, best first.
var urlNames = []string{"url", "urls", "link", "links", "uri", "href", "loc"}

var (
	jsonObject   = regexp.MustCompile(`^\{\s*["']`)
	jsonDocument = regexp.MustCompile(`^(\{$|\[\s*($|["{]))`)
	sitemapStart = regexp.MustCompile(`^<(\?xml|urlset|sitemapindex|rss|feed)\b`)
)

// split is a record as one delimiter divides it.
type split struct {
	delimiter byte
	cells     []string
	// end is the index, among the lines ahead, of the line after the record.
	end int
}

// listStart is the start of a list, as far as its first URL.
type listStart struct {
	// column is the name that the user gave, or empty.
	column string
	// above holds every split of the records before the first with a URL, and data every split of that one.
	above, data []split
	first       line
	isJSON      bool
}

// sniff works out a list's shape and drops its title and header. It returns nil for one entry a line.
func sniff(in *lines, name, column string) (*table, error) {
	t := listStart{column: column}
	if err := t.read(in); err != nil {
		return nil, err
	}
	if t.isJSON {
		return nil, nil
	}
	header, urlAt, err := t.header(isTableName(name))
	if err != nil {
		return nil, err
	}
	in.drop(header.end)
	if len(header.cells) < 2 {
		return nil, nil
	}
	return newTable(header.delimiter, header.cells, urlAt), nil
}

func (t *listStart) read(in *lines) error {
	for at, records := 0, 0; records < maxPreamble; {
		l, ok := in.peek(at)
		if !ok {
			return in.failure()
		}
		text := trim(l.text)
		if err := checkIsList(text); err != nil {
			return err
		}
		if t.isJSON = jsonObject.MatchString(text); t.isJSON {
			return nil
		}
		if isBlank(text) || isComment(text) && !t.isRowStartingWithHash(text) {
			if at == 0 {
				in.drop(1)
			} else {
				at++
			}
			continue
		}
		splits, next := splitEveryWay(in, at)
		hasURL := slices.ContainsFunc(splits, func(s split) bool { return len(urlCells(s.cells)) > 0 })
		// A record with a URL is the first row of data, unless the header with the user's column has not come yet.
		if _, named := t.named(1); hasURL && (t.column == "" || named) {
			t.data, t.first = splits, l
			return nil
		}
		t.above = append(t.above, splits...)
		at, records = next, records+1
	}
	return nil
}

// isRowStartingWithHash is true of a header such as "#,url", and of a row such as "#1001,https://..." below a header.
func (t *listStart) isRowStartingWithHash(text string) bool {
	return slices.ContainsFunc([]byte(delimiters), func(delimiter byte) bool {
		cells := strings.Split(text, string(rune(delimiter)))
		if len(cells) < 2 || !startsWithID(text) || strings.Contains(cells[0], "://") {
			return false
		}
		return cells[0] == "#" || len(t.nameCells(cells[1:])) > 0 || len(t.above) > 0 && len(urlCells(cells)) > 0
	})
}

func splitEveryWay(in *lines, at int) (splits []split, next int) {
	next = at + 1
	for _, delimiter := range []byte(delimiters) {
		if cells, span := splitRecord(in, at, delimiter, maxColumns); cells != nil && len(cells) <= maxColumns {
			splits = append(splits, split{delimiter: delimiter, cells: cells, end: at + span})
			next = max(next, at+span)
		}
	}
	return splits, next
}

// checkIsList refuses the files that are given by mistake, which would otherwise become one bad row a line.
func checkIsList(text string) error {
	switch {
	case strings.HasPrefix(text, "<") && strings.HasPrefix(http.DetectContentType([]byte(text)), "text/html"):
		return badSource("this is an HTML page, not a list of URLs; it may be a login or error page, so check the address and credentials")
	case sitemapStart.MatchString(text):
		return badSource("this is XML, not a list of URLs; give a sitemap or feed as sitemap, not as list")
	case jsonDocument.MatchString(text):
		return badSource("this is one JSON document, not JSON Lines; put one object on each line, as jq -c '.[]' does")
	}
	return checkIsText(text)
}

func checkIsText(start string) error {
	switch {
	case strings.HasPrefix(start, "PK\x03\x04"):
		return badSource("this is a zip archive or a spreadsheet's own format; save it as CSV, plain or gzipped")
	case strings.HasPrefix(start, "%PDF-"), strings.Contains(start, "\x00"):
		return badSource("this is not text, or is UTF-16 without a byte-order mark; save it as UTF-8")
	}
	return nil
}

func isTableName(name string) bool {
	name, _, _ = strings.Cut(strings.ToLower(name), "?")
	extension := path.Ext(strings.TrimSuffix(name, ".gz"))
	return extension == ".csv" || extension == ".tsv"
}

// urlCells returns the indexes of the cells that hold a URL.
func urlCells(cells []string) []int {
	return indexes(cells, looksLikeURL)
}

// nameCells returns the indexes of the cells that have the best of the names for a column of URLs.
func (t *listStart) nameCells(cells []string) []int {
	names := urlNames
	if t.column != "" {
		names = []string{t.column}
	}
	for _, name := range names {
		if found := indexes(cells, func(cell string) bool { return strings.EqualFold(trim(cell), name) }); found != nil {
			return found
		}
	}
	return nil
}

func indexes(cells []string, match func(string) bool) []int {
	var found []int
	for i, cell := range cells {
		if match(cell) {
			found = append(found, i)
		}
	}
	return found
}

// named returns the last record above the data that names the column of URLs among at least so many cells.
func (t *listStart) named(cells int) (best split, ok bool) {
	for _, s := range t.above {
		better := cmp.Or(cmp.Compare(s.end, best.end), cmp.Compare(len(s.cells), len(best.cells))) > 0
		if better && countNonEmpty(s.cells) >= cells && t.nameCells(s.cells) != nil {
			best, ok = s, true
		}
	}
	return best, ok
}
