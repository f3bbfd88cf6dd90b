package source

import (
	"slices"
	"strings"
)

// header returns the header row and its column of URLs. A file without one gets a row of empty names, and a
// file with one entry a line gets fewer than two.
func (t *listStart) header(namedAsTable bool) (header split, urlAt int, err error) {
	if header, ok := t.named(2); ok {
		return singleColumn(header, t.nameCells(header.cells))
	}
	if header, data, ok := t.shapedLikeData(); ok && t.column == "" {
		return singleColumn(header, urlCells(data.cells))
	}
	if header, ok := t.named(1); ok {
		return singleColumn(header, t.nameCells(header.cells))
	}
	switch {
	case t.column != "" && len(t.above) > 0:
		return split{}, 0, badSource("no header row has a column named %q; the widest row has %s", t.column, quote(widest(t.above).cells))
	case t.data == nil:
		return split{}, 0, nil
	}
	return t.withoutNames(namedAsTable)
}

// shapedLikeData returns the last record above the data that has a name for each of the first row's values.
func (t *listStart) shapedLikeData() (header, data split, ok bool) {
	for _, h := range t.above {
		for _, d := range t.data {
			urls := urlCells(d.cells)
			if d.delimiter != h.delimiter || len(d.cells) != len(h.cells) || countNonEmpty(h.cells) < 2 || len(urls) == 0 {
				continue
			}
			if isName(h.cells[urls[0]]) && (h.end > header.end || len(h.cells) > len(header.cells)) {
				header, data, ok = h, d, true
			}
		}
	}
	return header, data, ok
}

// isName tells a column's name, such as product.url, from a first row whose URL lacks its scheme.
func isName(cell string) bool {
	lastWord := cell[strings.LastIndexAny(cell, "/. ")+1:]
	return cell != "" && (!strings.ContainsAny(cell, "/.") || slices.Contains(urlNames, strings.ToLower(lastWord)))
}

// withoutNames decides from the first row alone.
func (t *listStart) withoutNames(namedAsTable bool) (header split, urlAt int, err error) {
	if namedAsTable && len(t.above) > 0 {
		// One column under a name of the user's own, such as "Product page".
		if last := t.above[len(t.above)-1]; isName(strings.Join(last.cells, "")) {
			header.end = last.end
		}
	}
	data := widest(slices.DeleteFunc(slices.Clone(t.data), func(s split) bool { return urlCells(s.cells) == nil }))
	if data.delimiter != '\t' && looksLikeURL(trim(t.first.text)) {
		switch {
		case !namedAsTable:
			return header, 0, nil
		case countNonEmpty(data.cells) > 1:
			return split{}, 0, badSource("line %d: without a header row, the %q after the URL could be part of it or start another column; "+
				"add a header row that names the column of URLs \"url\"", t.first.number, data.delimiter)
		}
	}
	if len(data.cells) < 2 || !namedAsTable && (countNonEmpty(data.cells) < 2 || isComment(data.cells[1])) {
		return header, 0, nil
	}
	header.delimiter, header.cells = data.delimiter, make([]string, len(data.cells))
	if urls := urlCells(data.cells); len(urls) == 1 {
		return header, urls[0], nil
	}
	return split{}, 0, badSource("line %d has several URLs; add a header row that names the column to crawl \"url\"", t.first.number)
}

func singleColumn(header split, columns []int) (split, int, error) {
	if len(columns) == 1 {
		return header, columns[0], nil
	}
	var names []string
	for _, i := range columns {
		names = append(names, header.cells[i])
	}
	return split{}, 0, badSource("the URLs could be in any of the columns %s; give them different names and set column to one", quote(names))
}

func widest(splits []split) (best split) {
	for _, s := range splits {
		if len(s.cells) > len(best.cells) {
			best = s
		}
	}
	return best
}

func quote(cells []string) string {
	return `"` + forMessage(strings.Join(cells, `", "`)) + `"`
}
