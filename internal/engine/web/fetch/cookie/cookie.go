package cookie

import (
	"net/http"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"crawloperator.dev/operator/internal/engine/web/weburl"
)

// maxAge is the longest life that browsers grant, in seconds.
const maxAge = 400 * 24 * 60 * 60

type cookie struct {
	name, value, path string
	expires           time.Time // zero: never
	hostOnly, secure  bool
}

// parse reads one Set-Cookie line from u, and says which domain the cookie is for.
func parse(line string, u weburl.URL, now time.Time) (c cookie, domain string, ok bool) {
	pair, attributes, _ := strings.Cut(line, ";")
	name, value, ok := strings.Cut(pair, "=")
	// The library refuses names and values that browsers take, such as JSON, so it sees only the attributes.
	parsed, err := http.ParseSetCookie("n=v;" + attributes)
	if !ok || err != nil || !httpguts.ValidHeaderFieldValue(pair) {
		return cookie{}, "", false
	}
	c = cookie{name: strings.TrimSpace(name), value: strings.TrimSpace(value), path: parsed.Path, secure: parsed.Secure}
	if !strings.HasPrefix(c.path, "/") {
		path := pathOf(u)
		c.path = path[:max(strings.LastIndexByte(path, '/'), 1)]
	}
	c.expires = parsed.Expires
	if parsed.MaxAge != 0 {
		c.expires = now.Add(time.Duration(min(parsed.MaxAge, maxAge)) * time.Second)
	}
	domain = strings.ToLower(strings.TrimPrefix(parsed.Domain, "."))
	if domain == "" {
		domain, c.hostOnly = u.Host(), true
	}
	if c.name == "" || c.size() > maxCookieBytes || !maySet(u.Host(), domain) {
		return cookie{}, "", false
	}
	// Copies, so that the jar does not keep whole headers and URLs alive.
	c.name, c.value, c.path = strings.Clone(c.name), strings.Clone(c.value), strings.Clone(c.path)
	return c, strings.Clone(domain), true
}

func maySet(host, domain string) bool {
	return host == domain || strings.HasSuffix(host, "."+domain) && len(domain) >= len(weburl.Site(host))
}

func pathOf(u weburl.URL) string {
	path, _, _ := strings.Cut(u.RequestURI(), "?")
	return path
}

func (c cookie) size() int { return len(c.name) + len(c.value) + len(c.path) + len("=; ") }

func (c cookie) expired(now time.Time) bool { return !c.expires.IsZero() && !c.expires.After(now) }

func (c cookie) replaces(old cookie) bool { return c.name == old.name && c.path == old.path }

func (c cookie) appliesTo(u weburl.URL) bool {
	rest, ok := strings.CutPrefix(pathOf(u), c.path)
	onPath := ok && (rest == "" || rest[0] == '/' || strings.HasSuffix(c.path, "/"))
	return onPath && (!c.secure || u.Scheme() == "https")
}
