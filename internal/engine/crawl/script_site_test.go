package crawl_test

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"crawloperator.dev/operator/test/fakeweb"
	"crawloperator.dev/operator/test/site"
)

// addRules carries out serve, hold and delay.
func (s *script) addRules(c command) {
	var rules []site.Rule
	for _, line := range expand(c.rest) {
		pattern, rest, _ := strings.Cut(line, " ")
		var rule site.Rule
		rule.Host, rule.Path = hostAndPath(pattern)
		switch rest = strings.TrimSpace(rest); {
		case c.name == "hold":
			rule.Hold = true
		case c.name == "delay":
			rule.Latency = s.duration(rest)
		case rest == "text":
			rule.Replies = []site.Reply{s.textFile(c.block)}
		default:
			rule.Replies = s.replies(command{rest: rest, block: c.block}.lines())
		}
		rules = append(rules, rule)
	}
	pattern, _, _ := strings.Cut(c.rest, " ")
	s.undo[[2]string{c.name, pattern}] = s.site.Add(rules...)
}

func (s *script) removeRules(madeBy, pattern string) {
	undo := s.undo[[2]string{madeBy, pattern}]
	if undo == nil {
		s.t.Fatalf("there was no %s %s", madeBy, pattern)
		return
	}
	undo()
}

// textFile makes a reply of lines, among which "stall 2s" is a pause.
func (s *script) textFile(lines []string) site.Reply {
	var rows []fakeweb.Row
	var stall time.Duration
	for _, line := range s.rows(lines) {
		if length, ok := strings.CutPrefix(line, "stall "); ok {
			stall = s.duration(length)
		} else {
			rows, stall = append(rows, fakeweb.Row{Stall: stall, Text: line}), 0
		}
	}
	return fakeweb.List(rows...)
}

// scriptedReply is a site.Reply with more ways to give its body.
type scriptedReply struct {
	site.Reply

	JSON     json.RawMessage `json:"json"`
	Text     []string        `json:"text"`
	Sitemap  []string        `json:"sitemap"`
	Sitemaps []string        `json:"sitemaps"`
}

func (s *script) replies(lines []string) []site.Reply {
	var items []json.RawMessage
	s.must(yaml.UnmarshalStrict([]byte("["+strings.Join(lines, ", ")+"]"), &items))
	var replies []site.Reply
	for _, item := range items {
		replies = append(replies, s.reply(string(item)))
	}
	return replies
}

// reply reads ok, a status, the name of a fault, or a scriptedReply.
func (s *script) reply(text string) site.Reply {
	if status, err := strconv.Atoi(text); err == nil {
		return site.Reply{Status: status}
	}
	switch fault := site.Fault(strings.Trim(text, `"`)); fault {
	case "ok":
		return site.Reply{}
	case site.Reset, site.Cut, site.Half, site.HalfUnframed:
		return site.Reply{Fault: fault}
	}
	var r scriptedReply
	s.must(yaml.UnmarshalStrict([]byte(text), &r))
	var content site.Reply
	switch {
	case r.JSON != nil:
		content = site.Reply{Body: string(r.JSON), Header: map[string]string{"Content-Type": "application/json"}}
	case r.Text != nil:
		content = s.textFile(r.Text)
	case r.Sitemap != nil:
		content = fakeweb.Sitemap(s.rows(r.Sitemap)...)
	case r.Sitemaps != nil:
		content = fakeweb.SitemapIndex(s.rows(r.Sitemaps)...)
	default:
		return r.Reply
	}
	r.Body, r.Header, r.Stalls = content.Body, content.Header, content.Stalls
	return r.Reply
}
