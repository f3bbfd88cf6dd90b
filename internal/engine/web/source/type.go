package source

// Type says how a source is read.
type Type uint8

// The types of source. The ledger stores these numbers.
const (
	InlineURLs Type = iota + 1
	ConfigMapList
	BucketList
	RemoteList
	RemoteSitemap
	// SitemapsOfSite is a robots.txt, read for the sitemaps that it names.
	SitemapsOfSite
)

// Remote reports whether the source is fetched from a site.
func (t Type) Remote() bool { return t == RemoteList || t == RemoteSitemap || t == SitemapsOfSite }

// Reading is a source and how far it has been read. The ledger stores it under these tags.
type Reading struct {
	Type Type `cbor:"1,keyasint,omitempty"`
	// Index is its place in spec.sources, or that of the sitemap index that led to it.
	Index int `cbor:"2,keyasint,omitempty"`
	// Level counts the sitemap indexes above it.
	Level int `cbor:"3,keyasint,omitempty"`
	// Rows have been added so far, and Digest is their checksum. A later attempt skips them if they are the same.
	Rows   int64  `cbor:"4,keyasint,omitempty"`
	Digest uint32 `cbor:"5,keyasint,omitempty"`
}
