package site

import (
	"fmt"
	"hash/crc32"
	"html"
)

const filler = "<p>Made of oak, oiled twice and delivered flat, with all the screws that it needs.</p>\n"

// Price is the number that the usual page at path shows in .price.
func Price(path string) int { return 1 + int(crc32.ChecksumIEEE([]byte(path))%999) }

// render puts the price last, so that half a page lacks it and a reader gains nothing by stopping early.
func (r *Reply) render(p page) []byte {
	const size = 4096
	heading, class := "h1", "price"
	if r.Changed {
		heading, class = "h2", "amount"
	}
	out := make([]byte, 0, size+256)
	out = fmt.Appendf(out, "<!doctype html>\n<html><head><title>Shop</title></head><body>\n<%s>%s</%[1]s>\n",
		heading, html.EscapeString(p.host+p.path))
	for _, link := range r.Links {
		out = fmt.Appendf(out, "<a href=\"%s\">more</a>\n", html.EscapeString(link))
	}
	for len(out)+len(filler) < size {
		out = append(out, filler...)
	}
	out = fmt.Appendf(out, `<span class="%s">%d</span>`, class, Price(p.path))
	if !r.Minified {
		out = append(out, "\n</body></html>\n"...)
	}
	return out
}
