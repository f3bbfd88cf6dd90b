// Package robots reads robots.txt by RFC 9309, with the Crawl-delay and Sitemap extensions.
package robots

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxSize is how much of a robots.txt is read.
	MaxSize = 500 << 10
	// maxDelay keeps an absurd Crawl-delay from overflowing.
	maxDelay = 24 * time.Hour
)

// Rules are what one robots.txt says to one crawler. They are safe for concurrent use.
type Rules struct {
	// rules are in order of precedence.
	rules    []rule
	delay    time.Duration
	sitemaps []string
}

// Parse returns the rules that apply to userAgent, a whole User-Agent header. It ignores lines that it cannot read.
func Parse(body []byte, userAgent string) *Rules {
	p := parser{name: NameOf(userAgent), seenSitemaps: map[string]bool{}}
	for line := range strings.FieldsFuncSeq(decode(body), func(r rune) bool { return r == '\n' || r == '\r' }) {
		p.read(split(line))
	}
	r := p.everyone.Rules
	if p.ours.exists {
		r = p.ours.Rules
	}
	r.sitemaps = p.sitemaps
	slices.SortFunc(r.rules, func(a, b rule) int { return cmp.Compare(b.rank(), a.rank()) })
	return &r
}

// Allows reports whether a URL with this path and query may be fetched.
func (r *Rules) Allows(requestURI string) bool {
	if len(r.rules) == 0 || requestURI == "/robots.txt" {
		return true
	}
	uri := normalize(requestURI, false)
	folded := foldQuery(uri)
	for i := range r.rules {
		if r.rules[i].matches(uri, folded) {
			return r.rules[i].allow
		}
	}
	return true
}

// CrawlDelay is the least time between two requests, or 0.
func (r *Rules) CrawlDelay() time.Duration { return r.delay }

// Sitemaps are the values of the Sitemap lines, without repeats. They may be relative.
func (r *Rules) Sitemaps() []string { return r.sitemaps }

func decode(body []byte) string {
	full := len(body) >= MaxSize
	body, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), body[:min(len(body), MaxSize)])
	if full {
		// Drop the last line, which may be cut: a shorter pattern would match more URLs than the whole one.
		body = body[:bytes.LastIndexAny(body, "\r\n")+1]
	}
	// Some editors leave part of a byte-order mark.
	return strings.TrimPrefix(strings.TrimPrefix(string(body), "\xef"), "\xbb")
}

// split returns a line's key, in lower case, and its value. The colon may be missing.
func split(line string) (key, value string) {
	const blanks = " \t"
	line, _, _ = strings.Cut(line, "#")
	line = strings.Trim(line, blanks)
	key, value, found := strings.Cut(line, ":")
	if !found {
		words := strings.Fields(line)
		if len(words) != 2 {
			return "", ""
		}
		key, value = words[0], words[1]
	}
	return strings.ToLower(strings.Trim(key, blanks)), strings.Trim(value, blanks)
}

// agentRules gathers the groups that name one user agent.
type agentRules struct {
	Rules
	// inGroup is set while the group that is being read names this agent.
	exists, inGroup bool
}

type parser struct {
	name           Name
	ours, everyone agentRules
	// inRules is set once the current group has a rule, after which a User-agent line starts a new group.
	inRules      bool
	sitemaps     []string
	seenSitemaps map[string]bool
}

// read takes common misspellings too, since whoever wrote them meant to keep crawlers out.
func (p *parser) read(key, value string) {
	switch key {
	case "user-agent", "useragent", "user agent":
		p.addAgent(value)
	case "allow":
		p.addRule(true, value)
	case "disallow", "dissallow", "dissalow", "disalow", "diasllow", "disallaw", "desallow":
		p.addRule(false, value)
	case "crawl-delay", "crawldelay", "crawl delay":
		p.setDelay(value)
	case "sitemap", "site-map":
		if value != "" && !p.seenSitemaps[value] {
			p.seenSitemaps[value] = true
			p.sitemaps = append(p.sitemaps, strings.Clone(value))
		}
	}
}

func (p *parser) addAgent(agent string) {
	if p.inRules {
		p.inRules, p.ours.inGroup, p.everyone.inGroup = false, false, false
	}
	switch {
	case agent == "*" || strings.HasPrefix(agent, "* "):
		p.everyone.exists, p.everyone.inGroup = true, true
	case p.name.Is(agent):
		p.ours.exists, p.ours.inGroup = true, true
	}
}

func (p *parser) addRule(allow bool, pattern string) {
	p.inRules = true
	for _, a := range []*agentRules{&p.ours, &p.everyone} {
		if a.inGroup && pattern != "" {
			a.rules = append(a.rules, newRule(allow, pattern))
		}
	}
}

func (p *parser) setDelay(value string) {
	seconds, err := strconv.ParseFloat(strings.Replace(value, ",", ".", 1), 64)
	if positive := seconds > 0; err != nil || !positive {
		return
	}
	delay := time.Duration(min(seconds, maxDelay.Seconds()) * float64(time.Second))
	for _, a := range []*agentRules{&p.ours, &p.everyone} {
		if a.inGroup {
			a.delay = max(a.delay, delay)
		}
	}
}
