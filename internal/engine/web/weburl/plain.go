package weburl

import (
	"net/netip"
	"strconv"
	"strings"
)

// Nearly all links and list rows need no escaping and no host mapping, and the library spends tens of allocations
// on each. This file resolves those and declines everything else. Tests check that it agrees with the library.

const (
	lower = "abcdefghijklmnopqrstuvwxyz"
	upper = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digit = "0123456789"
)

type byteSet [256]bool

var (
	letterBytes = newByteSet(lower + upper)
	schemeBytes = newByteSet(lower + upper + digit + "+-.")
	hostBytes   = newByteSet(lower + digit + "-._")
	pathBytes   = newByteSet(lower + upper + digit + "!$%&'()*+,-./:;=@[]_|~")
	queryBytes  = newByteSet(lower + upper + digit + "!$%&()*+,-./:;=?@[\\]^_`{|}~")
)

func newByteSet(members string) *byteSet {
	var set byteSet
	for i := range len(members) {
		set[members[i]] = true
	}
	return &set
}

// span returns the length of the longest prefix of s that is made of members.
func (set *byteSet) span(s string) int {
	for i := range len(s) {
		if !set[s[i]] {
			return i
		}
	}
	return len(s)
}

func (set *byteSet) holds(s string) bool { return set.span(s) == len(s) }

// scheme returns the scheme that ref starts with, or "".
func scheme(ref string) string {
	if n := schemeBytes.span(ref); n < len(ref) && ref[n] == ':' && letterBytes[ref[0]] {
		return ref[:n]
	}
	return ""
}

func hasOtherScheme(ref string) bool {
	s := scheme(ref)
	return s != "" && !strings.EqualFold(s, "http") && !strings.EqualFold(s, "https")
}

// resolvePlain returns the normalised URL for a ref with no fragment, or false if that takes the whole algorithm.
func (u URL) resolvePlain(ref string) (string, bool) {
	switch {
	case scheme(ref) != "":
		return plainAbsolute(ref)
	case u.href == "":
		return "", false
	case ref == "":
		return u.href, true
	case strings.HasPrefix(ref, "//"):
		return plainAbsolute(u.Scheme() + ":" + ref)
	case ref[0] == '/':
		return u.Origin() + ref, isPlainTarget(ref)
	}
	page, _, _ := strings.Cut(u.href, "?")
	if ref[0] == '?' {
		return page + ref, queryBytes.holds(ref)
	}
	folder := page[:strings.LastIndexByte(page, '/')+1]
	for {
		if rest, ok := strings.CutPrefix(ref, "./"); ok {
			ref = rest
		} else if rest, ok := strings.CutPrefix(ref, "../"); ok {
			ref = rest
			parent := strings.LastIndexByte(folder[:len(folder)-1], '/')
			folder = folder[:max(parent, int(u.pathStart))+1]
		} else {
			return folder + ref, isPlainTarget(ref)
		}
	}
}

func plainAbsolute(ref string) (string, bool) {
	rest, ok := strings.CutPrefix(ref, "https://")
	defaultPort := "443"
	if !ok {
		if rest, ok = strings.CutPrefix(ref, "http://"); !ok {
			return "", false
		}
		defaultPort = "80"
	}
	authority, target, hasPath := strings.Cut(rest, "/")
	host, port, hasPort := strings.Cut(authority, ":")
	if !isPlainHost(host) || hasPort && (port == defaultPort || !isPlainPort(port)) {
		return "", false
	}
	if !hasPath {
		return ref + "/", true
	}
	return ref, isPlainTarget(target)
}

func isPlainHost(host string) bool {
	if !hostBytes.holds(host) || strings.Contains(host, "xn--") {
		return false
	}
	lastLabel := host[strings.LastIndexByte(host, '.')+1:]
	if lastLabel != "" && letterBytes[lastLabel[0]] {
		return true
	}
	// A last label that may be a number makes the host an address, and netip takes only the normal spelling.
	_, err := netip.ParseAddr(host)
	return err == nil
}

func isPlainPort(port string) bool {
	_, err := strconv.ParseUint(port, 10, 16)
	return err == nil && port[0] != '0'
}

// isPlainTarget reports whether a path and query are already normal.
func isPlainTarget(target string) bool {
	end := pathBytes.span(target)
	if query := target[end:]; query != "" && (query[0] != '?' || !queryBytes.holds(query)) {
		return false
	}
	for i := range end {
		if (i == 0 || target[i-1] == '/') && mayBeDotSegment(target[i:]) {
			return false
		}
	}
	return true
}

func mayBeDotSegment(s string) bool {
	return s[0] == '.' || s[0] == '%' && (strings.HasPrefix(s, "%2e") || strings.HasPrefix(s, "%2E"))
}
