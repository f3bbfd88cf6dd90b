package ledger

import (
	"crypto/sha256"
	"strconv"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/frontier"
	"crawloperator.dev/operator/internal/engine/retry"
)

// ID numbers an entry: its host's number, and then its place among that host's URLs in order of arrival. A host's
// fresh URLs are therefore a range of IDs, and need no queue of their own.
type ID uint64

// firstURL is the lowest ID of a URL. Those below it belong to sources.
const firstURL ID = 1 << 32

// Key identifies a request.
type Key [16]byte

// KeyOf hashes what identifies a request. An empty method is GET.
func KeyOf(method, url string, body []byte) Key {
	var scratch [256]byte
	text := append(append(append(scratch[:0], method...), ' '), url...)
	sum := sha256.Sum256(append(append(text, ' '), body...))
	return Key(sum[:len(Key{})])
}

// BadLine stands as the method of a list's line that is no request, and keeps its key apart from all that are.
const BadLine = "-"

// Kind says how a request came to be in the crawl.
type Kind uint8

// The kinds.
const (
	// Listed URLs come from spec.urls or a source.
	Listed Kind = iota
	// Link is a link in scope.
	Link
	// External is a link out of scope, which is only checked.
	External
	// NextPage continues a pagination chain.
	NextPage
)

// Entry is one request and all that has happened to it. It is a URL of the crawl unless Source is set.
type Entry struct {
	ID ID `cbor:"-"`

	URL string `cbor:"1,keyasint,omitempty"`
	// Method is empty for GET.
	Method  string            `cbor:"2,keyasint,omitempty"`
	Body    []byte            `cbor:"3,keyasint,omitempty"`
	Headers map[string]string `cbor:"4,keyasint,omitempty"`
	Meta    []byte            `cbor:"5,keyasint,omitempty"`

	Kind Kind `cbor:"6,keyasint,omitempty"`
	// Listing is the last reading of the sources that had this URL.
	Listing int `cbor:"7,keyasint,omitempty"`
	Depth   int `cbor:"8,keyasint,omitempty"`
	// Seed is the listed URL's origin that a link descends from. It bounds the scope.
	Seed    string `cbor:"9,keyasint,omitempty"`
	FoundOn string `cbor:"10,keyasint,omitempty"`
	// Foreign is set for a URL that a sitemap of another origin names.
	Foreign bool `cbor:"29,keyasint,omitempty"`
	// Chain is the first page of the pagination chain that this page is in.
	Chain  ID      `cbor:"11,keyasint,omitempty"`
	Source *Source `cbor:"12,keyasint,omitempty"`

	State    v1alpha1.URLState `cbor:"13,keyasint,omitempty"`
	Cause    frontier.Cause    `cbor:"14,keyasint,omitzero"`
	Place    Place             `cbor:"15,keyasint,omitzero"`
	Hop      *Hop              `cbor:"16,keyasint,omitempty"`
	Budget   retry.Budget      `cbor:"17,keyasint,omitzero"`
	History  []Attempt         `cbor:"18,keyasint,omitempty"`
	FinalURL string            `cbor:"19,keyasint,omitempty"`
	// Avoid is the proxy that the next attempt should not use.
	Avoid uint32 `cbor:"20,keyasint,omitempty"`
	// MayHaveActed is set on a dead letter that must not be sent again unless a user names its reason.
	MayHaveActed bool `cbor:"21,keyasint,omitempty"`
	// Crashes counts the times that the process died with this request alone in flight.
	Crashes int `cbor:"22,keyasint,omitempty"`

	// Records is how many records the page gave, for each row that lists it.
	Records   int  `cbor:"23,keyasint,omitempty"`
	Unmatched bool `cbor:"24,keyasint,omitempty"`
	// MoreRows is set when further rows, with other meta, repeat this request.
	MoreRows bool `cbor:"25,keyasint,omitempty"`
	// KeptBytes is the stored size of the body that is kept for parsing again.
	KeptBytes int64 `cbor:"26,keyasint,omitempty"`
	// Paginates is set once the page is known to be part of a pagination chain, and Loops if it names an earlier one.
	Paginates bool `cbor:"27,keyasint,omitempty"`
	Loops     bool `cbor:"28,keyasint,omitempty"`

	// Next is the page that this one was found to lead to. It is followed once, since a cursor may differ each time.
	Next ID `cbor:"30,keyasint,omitempty"`
	// Covered is set on a page that failed, once a link that redirects to it has recorded it.
	Covered bool `cbor:"31,keyasint,omitempty"`
	// Appeal is the Checkpoint's Appeals when a user last asked for this request.
	Appeal int `cbor:"32,keyasint,omitempty"`

	// counted is what the counts and indexes know of the entry.
	counted tally
}

// Key identifies the entry's request.
func (e *Entry) Key() Key {
	switch {
	case e.Source == nil:
		return KeyOf(e.Method, e.URL, e.Body)
	case e.Source.Type == Sitemap:
		// A sitemap is read once, whoever names it, which ends loops.
		return KeyOf("sitemap", e.URL, nil)
	}
	// The same list may be named twice, for two of its columns.
	return KeyOf("source", e.URL, []byte(strconv.Itoa(e.Source.Index)))
}

// Finished reports whether the entry has an outcome.
func (e *Entry) Finished() bool {
	return e.State != v1alpha1.URLPending && e.State != v1alpha1.URLRetrying
}

// Place is where an entry waits. Its Lane is 0 while the entry is in flight or finished.
type Place struct {
	// Host is the host that the next request goes to, which a redirect can change.
	Host string        `cbor:"1,keyasint,omitempty"`
	Lane frontier.Lane `cbor:"2,keyasint,omitempty"`
	// Due is in Unix nanoseconds.
	Due int64 `cbor:"3,keyasint,omitempty"`
}

// Hop is how far an attempt has come along a chain of redirects.
type Hop struct {
	URL string `cbor:"1,keyasint,omitempty"`
	// AsGet is set once a redirect has turned the request into a GET.
	AsGet bool `cbor:"2,keyasint,omitempty"`
	// Via has a checksum of each URL that redirected.
	Via  []uint32 `cbor:"3,keyasint,omitempty"`
	Exit uint32   `cbor:"4,keyasint,omitempty"`
}

// Attempt is one try at a request, with what was decided after it.
type Attempt struct {
	// Millis is when it began, in Unix milliseconds.
	Millis         int64          `cbor:"1,keyasint,omitempty"`
	DurationMillis int64          `cbor:"2,keyasint,omitempty"`
	Status         int            `cbor:"3,keyasint,omitempty"`
	Cause          frontier.Cause `cbor:"4,keyasint,omitzero"`
	// Rule is the user's rule that classified it, if any.
	Rule string `cbor:"5,keyasint,omitempty"`
	Next string `cbor:"6,keyasint,omitempty"`
	Why  string `cbor:"7,keyasint,omitempty"`
}

// Time is when the attempt began.
func (a *Attempt) Time() time.Time { return time.UnixMilli(a.Millis).UTC() }

// SourceType says how a source is read.
type SourceType uint8

// The types of source.
const (
	InlineURLs SourceType = iota + 1
	ConfigMapList
	BucketList
	RemoteList
	Sitemap
	// SitemapsOfSite is a robots.txt, read for the sitemaps that it names.
	SitemapsOfSite
)

// Source marks an entry as a list or sitemap. Being an entry, it is queued, paced and retried like any URL.
type Source struct {
	Type SourceType `cbor:"1,keyasint,omitempty"`
	// Index is its place in spec.sources, or that of the sitemap index that led to it.
	Index int `cbor:"2,keyasint,omitempty"`
	// Level counts the sitemap indexes above it.
	Level int `cbor:"3,keyasint,omitempty"`
	// Rows have been added so far, and Digest is their checksum. A later attempt skips them if they are the same.
	Rows   int64  `cbor:"4,keyasint,omitempty"`
	Digest uint32 `cbor:"5,keyasint,omitempty"`
}
