// Package cookie keeps cookies by RFC 6265. Unlike net/http/cookiejar it is bounded and returns values untouched.
package cookie

import (
	"slices"
	"strings"
	"sync"
	"time"

	"crawloperator.dev/operator/internal/engine/web/fetch/lru"
	"crawloperator.dev/operator/internal/engine/web/weburl"
)

const (
	maxCookieBytes = 4096
	// Common servers refuse a header line above 8 KiB.
	maxDomainBytes   = 8000
	maxDomainCookies = 100
	maxJarBytes      = 16 << 20
	// overhead is roughly what a cookie or a domain takes in memory beside its text.
	overhead = 128
)

// Jar holds the cookies of every host, apart for each exit. It is safe for concurrent use.
type Jar struct {
	mu      sync.Mutex
	domains *lru.Cache[owner, []cookie] // oldest first
}

type owner struct {
	exit   uint32
	domain string
}

// NewJar returns an empty Jar.
func NewJar() *Jar {
	return &Jar{domains: lru.New[owner, []cookie](maxJarBytes)}
}

// Store takes the Set-Cookie lines of the response from u.
func (j *Jar) Store(exit uint32, u weburl.URL, lines []string, now time.Time) {
	for _, line := range lines {
		if c, domain, ok := parse(line, u, now); ok {
			j.put(owner{exit, domain}, c, now)
		}
	}
}

func (j *Jar) put(o owner, c cookie, now time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	cookies := slices.DeleteFunc(j.domains.Get(o), func(old cookie) bool { return c.replaces(old) || old.expired(now) })
	if !c.expired(now) {
		cookies = append(cookies, c)
	}
	size := 0
	for _, kept := range cookies {
		size += kept.size()
	}
	for size > maxDomainBytes || len(cookies) > maxDomainCookies {
		size -= cookies[0].size()
		cookies = slices.Delete(cookies, 0, 1)
	}
	j.domains.Put(o, cookies, size+len(o.domain)+overhead*(cap(cookies)+1))
}

// Header returns the Cookie header for a request to u, or "" if the jar has nothing to add to fixed, which is the
// header that the user set. A cookie from the site replaces a fixed one of the same name.
func (j *Jar) Header(exit uint32, u weburl.URL, fixed string, now time.Time) string {
	cookies := j.matching(exit, u, now)
	if len(cookies) == 0 {
		return ""
	}
	slices.SortStableFunc(cookies, func(a, b cookie) int { return len(b.path) - len(a.path) })
	var pairs []string
	for pair := range strings.SplitSeq(fixed, ";") {
		pair = strings.TrimSpace(pair)
		name, _, _ := strings.Cut(pair, "=")
		if pair != "" && !slices.ContainsFunc(cookies, func(c cookie) bool { return c.name == name }) {
			pairs = append(pairs, pair)
		}
	}
	for _, c := range cookies {
		pairs = append(pairs, c.name+"="+c.value)
	}
	return strings.Join(pairs, "; ")
}

func (j *Jar) matching(exit uint32, u weburl.URL, now time.Time) (cookies []cookie) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for domain := u.Host(); domain != ""; _, domain, _ = strings.Cut(domain, ".") {
		for _, c := range j.domains.Get(owner{exit, domain}) {
			if (!c.hostOnly || domain == u.Host()) && c.appliesTo(u) && !c.expired(now) {
				cookies = append(cookies, c)
			}
		}
	}
	return cookies
}
