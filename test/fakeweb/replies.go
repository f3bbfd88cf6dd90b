package fakeweb

import (
	"fmt"
	"strings"
	"time"

	"crawloperator.dev/operator/test/site"
)

// A Row is a line of a list.
type Row struct {
	// Stall is how long the list stops before this line.
	Stall time.Duration
	Text  string
}

// List returns a text file that stalls where its rows say.
func List(rows ...Row) site.Reply {
	reply := site.Reply{Header: map[string]string{"Content-Type": "text/plain"}}
	var body strings.Builder
	for _, row := range rows {
		if row.Stall > 0 {
			reply.Stalls = append(reply.Stalls, site.Stall{After: body.Len(), For: row.Stall})
		}
		body.WriteString(row.Text + "\n")
	}
	reply.Body = body.String()
	return reply
}

// Text returns a text file that comes all at once.
func Text(lines ...string) site.Reply {
	rows := make([]Row, len(lines))
	for i, line := range lines {
		rows[i].Text = line
	}
	return List(rows...)
}

// Sitemap returns a sitemap of pages.
func Sitemap(urls ...string) site.Reply { return sitemap("urlset", "url", urls) }

// SitemapIndex returns a sitemap of sitemaps.
func SitemapIndex(urls ...string) site.Reply { return sitemap("sitemapindex", "sitemap", urls) }

func sitemap(root, entry string, urls []string) site.Reply {
	body := "<" + root + ` xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">`
	for _, url := range urls {
		body += fmt.Sprintf("<%s><loc>%s</loc></%[1]s>", entry, url)
	}
	return site.Reply{Body: body + "</" + root + ">", Header: map[string]string{"Content-Type": "application/xml"}}
}
