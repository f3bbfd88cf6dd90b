package weburl

import (
	"errors"

	whatwgerrors "github.com/nlnwa/whatwg-url/errors"
	whatwg "github.com/nlnwa/whatwg-url/url"
)

// The standard added ^ to the path's escapes after the library was written.
var standard = whatwg.NewParser(whatwg.WithPathPercentEncodeSet(whatwg.PathPercentEncodeSet.Set('^')))

var (
	errNoHost  = errors.New("the URL has no host")
	errBadHost = errors.New("the URL's host is not a valid name or address")
	errBadPort = errors.New("the URL's port is not a number up to 65535")
)

// resolveStandard runs the standard's whole algorithm.
func (u URL) resolveStandard(ref string) (URL, error) {
	parsed, err := standard.ParseRef(u.href, ref)
	switch {
	case err != nil:
		return URL{}, cause(err)
	case parsed.Scheme() != "http" && parsed.Scheme() != "https":
		return URL{}, errNotHTTP
	case parsed.Username() != "" || parsed.Password() != "":
		return URL{}, errUserinfo
	}
	return index(parsed.Href(true))
}

// cause replaces the library's error, which quotes the URL and so perhaps a password.
func cause(err error) error {
	switch whatwgerrors.Type(err) {
	case whatwgerrors.MissingSchemeNonRelativeURL:
		return errNotHTTP
	case whatwgerrors.HostMissing, whatwgerrors.InvalidCredentials:
		return errNoHost
	case whatwgerrors.PortInvalid, whatwgerrors.PortOutOfRange:
		return errBadPort
	default:
		return errBadHost
	}
}
