package jsondoc

import (
	"errors"
	"sync"

	"github.com/theory/jsonpath/spec"

	"crawloperator.dev/operator/internal/engine/web/extract/markup"
)

// spareMatches is how many more matches than values there may be. Only a query that finds the same values again and
// again, as $..*..* does, has more at all.
const spareMatches = 250_000

// ErrTooMany is the error for a query whose matches would take memory out of all proportion to the document.
var ErrTooMany = errors.New("the JSONPath matches the same values too many times over; use fewer .. in it")

// Path is an RFC 9535 query. It is safe for concurrent use.
type Path struct {
	segments []*spec.Segment
	// idle is set if the query has subqueries. Those are tied to one walk, so it holds a *query for each goroutine.
	idle *sync.Pool
}

// CompilePath parses a query.
func CompilePath(source string) (*Path, error) {
	q, err := parseQuery(source)
	if err != nil {
		return nil, err
	}
	if !q.hasSubqueries {
		return &Path{segments: q.segments}, nil
	}
	return &Path{idle: &sync.Pool{New: func() any {
		q, _ := parseQuery(source) // It has parsed before.
		return q
	}}}, nil
}

// Select passes what the query finds, with each document in turn as $, to yield until it returns false.
func (p *Path) Select(documents []Value, search *markup.Search, yield func(Value) bool) error {
	w := walk{documents: documents, search: search}
	if p.idle == nil {
		return w.all(p.segments, yield)
	}
	q := p.idle.Get().(*query)
	q.walk = w
	err := q.walk.all(q.segments, yield)
	q.walk = walk{}
	p.idle.Put(q)
	return err
}

// walk applies the library's selectors segment by segment, because the library itself cannot be stopped, and visits
// an object's members in a new random order each time.
type walk struct {
	documents []Value
	search    *markup.Search
	root      Value
	// yielded counts the matches in earlier documents, which the caller may be holding.
	yielded int
	// values is how many the documents have. They are counted only once there are more than spareMatches matches.
	values int
	err    error
}

func (w *walk) all(segments []*spec.Segment, yield func(Value) bool) error {
	for _, w.root = range w.documents {
		found := w.follow(segments, w.root.data)
		if w.err != nil {
			return w.err
		}
		for _, data := range found {
			if !yield(Value{data, w.root.order}) {
				return nil
			}
		}
		w.yielded += len(found)
	}
	return nil
}

func (w *walk) follow(segments []*spec.Segment, start any) []any {
	found := []any{start}
	for _, segment := range segments {
		var next []any
		for _, data := range found {
			if next = w.appendMatches(next, segment, data); w.err != nil {
				return nil
			}
		}
		found = next
	}
	return found
}

func (w *walk) appendMatches(found []any, segment *spec.Segment, data any) []any {
	if !w.step() || !(Value{data: data}).IsContainer() {
		return found
	}
	for _, selector := range segment.Selectors() {
		switch selector := selector.(type) {
		case spec.WildcardSelector:
			found = append(found, w.root.children(data)...)
		case *spec.FilterSelector:
			for _, child := range w.root.children(data) {
				if w.step() && selector.Eval(child, w.root.data) {
					found = append(found, child)
				}
			}
		default:
			found = append(found, selector.Select(data, w.root.data)...)
		}
		if matches := w.yielded + len(found); matches > spareMatches && matches > spareMatches+w.countValues() {
			w.err = ErrTooMany
			return nil
		}
	}
	if segment.IsDescendant() {
		for _, child := range w.root.children(data) {
			found = w.appendMatches(found, segment, child)
		}
	}
	return found
}

// step reports whether the work may go on.
func (w *walk) step() bool {
	if w.err == nil && !w.search.Step() {
		w.err = w.search.Err()
	}
	return w.err == nil
}

func (w *walk) countValues() int {
	if w.values == 0 {
		for _, document := range w.documents {
			w.values += document.size(document.data)
		}
	}
	return w.values
}

func (v Value) size(data any) int {
	n := 1
	for _, child := range v.children(data) {
		n += v.size(child)
	}
	return n
}

func (v Value) children(container any) []any {
	object, ok := container.(map[string]any)
	if !ok {
		array, _ := container.([]any)
		return array
	}
	members := make([]any, 0, len(object))
	for _, name := range v.order[address(object)] {
		members = append(members, object[name])
	}
	return members
}
