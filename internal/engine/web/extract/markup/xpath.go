package markup

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/antchfx/htmlquery"
	"github.com/antchfx/xpath"
	"golang.org/x/net/html"
)

// The library's own cache would keep 65,536 patterns, and the manager sees those of every job and every edit.
func init() {
	xpath.RegexpCache = xpath.NewLoadingCache(func(source any) (any, error) { return regexp.Compile(source.(string)) }, 16)
}

// XPath is an XPath 1.0 expression. It is safe for concurrent use.
type XPath struct {
	source string
	// idle holds compiled copies, since one keeps state while it runs.
	idle sync.Pool
}

// Result is one thing that an XPath finds: an element, or else text.
type Result struct {
	Element *html.Node
	Text    string
	// Literal is set when Text is a computed number or Boolean, written as in JSON.
	Literal bool
}

// CompileXPath parses an expression.
func CompileXPath(source string) (*XPath, error) {
	expr, err := xpath.Compile(source)
	if err != nil {
		return nil, err
	}
	// The library ignores whatever follows a whole expression, but inside brackets the same text is an error.
	for _, enclosed := range []string{"(" + source + ")", "*[" + source + "]"} {
		if _, err := xpath.Compile(enclosed); err != nil {
			return nil, errors.New("text is left over at its end")
		}
	}
	x := &XPath{source: source}
	x.idle.Put(expr)
	return x, nil
}

// Select passes the results to yield until it returns false. Both . and / stand for top. The library panics on
// some expressions that it has compiled, such as a function given the wrong type.
func (x *XPath) Select(top *html.Node, search *Search, yield func(Result) bool) error {
	expr, ok := x.idle.Get().(*xpath.Expr)
	if !ok {
		expr = xpath.MustCompile(x.source)
	}
	switch v := expr.Evaluate(&navigator{*htmlquery.CreateXPathNavigator(top), -1, search}).(type) {
	case *xpath.NodeIterator:
		for _, n := range inDocumentOrder(v, search) {
			if !yield(n.result()) {
				break
			}
		}
	case float64:
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			yield(Result{Text: strconv.FormatFloat(v, 'f', -1, 64), Literal: true})
		}
	case string:
		yield(Result{Text: v})
	case bool, int:
		yield(Result{Text: fmt.Sprint(v), Literal: true})
	}
	x.idle.Put(expr)
	return search.Err()
}

// inDocumentOrder sorts the nodes, since the library gives those of nested elements out of order, and some twice.
func inDocumentOrder(found *xpath.NodeIterator, search *Search) []navigator {
	var nodes []navigator
	for found.MoveNext() {
		nodes = append(nodes, *found.Current().(*navigator))
	}
	slices.SortFunc(nodes, func(a, b navigator) int {
		return cmp.Or(search.position(a.Current())-search.position(b.Current()), a.attribute-b.attribute)
	})
	return slices.Compact(nodes)
}

func (n *navigator) result() Result {
	if kind := n.NodeType(); kind == xpath.ElementNode || kind == xpath.RootNode {
		return Result{Element: n.Current()}
	}
	return Result{Text: n.Value()}
}

// navigator adds to the library's: XML's names, an end when time is up, and an identity for each node, without
// which the library tells nodes apart by counting their siblings, in quadratic time.
type navigator struct {
	htmlquery.NodeNavigator
	// attribute is the index of the current attribute, or -1.
	attribute int
	search    *Search
}

func (n *navigator) Identity() uint64 {
	const addressBits = 48
	return uint64(reflect.ValueOf(n.Current()).Pointer()) + uint64(n.attribute+1)<<addressBits
}

func (n *navigator) name() (prefix, local string) {
	name, namespace := n.Current().Data, n.Current().Namespace
	if n.attribute >= 0 {
		a := n.Current().Attr[n.attribute]
		name, namespace = a.Key, a.Namespace
	}
	if strings.EqualFold(name, namespace) {
		name = namespace
	}
	if prefix, local, ok := strings.Cut(name, ":"); ok && n.Current().Type == html.ElementNode {
		return prefix, local
	}
	return "", name
}

func (n *navigator) LocalName() string {
	_, local := n.name()
	return local
}

func (n *navigator) Prefix() string {
	prefix, _ := n.name()
	return prefix
}

func (n *navigator) Copy() xpath.NodeNavigator { return new(*n) }

func (n *navigator) MoveTo(other xpath.NodeNavigator) bool {
	to, ok := other.(*navigator)
	if ok {
		*n = *to
	}
	return ok
}

func (n *navigator) MoveToRoot() {
	if n.attribute >= 0 {
		n.MoveToParent()
	}
	n.NodeNavigator.MoveToRoot()
}

func (n *navigator) MoveToParent() bool {
	n.attribute = -1
	return n.NodeNavigator.MoveToParent()
}

func (n *navigator) MoveToNextAttribute() bool {
	ok := n.NodeNavigator.MoveToNextAttribute()
	if ok {
		n.attribute++
	}
	return ok
}

func (n *navigator) MoveToChild() bool { return n.search.Step() && n.NodeNavigator.MoveToChild() }
func (n *navigator) MoveToNext() bool  { return n.search.Step() && n.NodeNavigator.MoveToNext() }
func (n *navigator) MoveToPrevious() bool {
	return n.search.Step() && n.NodeNavigator.MoveToPrevious()
}
