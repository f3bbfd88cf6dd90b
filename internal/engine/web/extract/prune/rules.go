package prune

// kind is a set of the roles that elements have in HTML's parsing rules.
type kind uint32

const (
	text        kind = 1 << iota // text other than white space
	flow                         // may stand wherever text may in the body
	block                        // ends an open p
	closesInner                  // its end tag also ends open elements whose own end tag is optional
	void                         // has no content and no end tag
	rawText                      // its content is not markup
	metadata
	root
	head
	body
	paragraph
	item
	definition
	heading
	anchor
	button
	form
	option
	optionGroup
	tablePart
	column
	section
	row
	cell
	svg

	anything = text | flow
)

// rule says where an element nests just as it is written. It is stricter than the parser, never looser.
type rule struct {
	is kind
	// holds is what its children may be.
	holds kind
	// notIn is what its ancestors may not be. hides is the kinds of ancestor that stop counting for its descendants.
	notIn, hides kind
	// endedBy is which start tags end it, if its end tag is optional.
	endedBy kind
}

func blockRule(is, hides, endedBy kind) rule {
	return rule{is: flow | block | closesInner | is, holds: anything, notIn: paragraph | is, hides: hides, endedBy: endedBy}
}

// htmlRule returns the zero rule, which nothing holds, for elements whose parsing has too many cases.
func htmlRule(name []byte) rule {
	switch string(name) {
	case "address", "article", "aside", "blockquote", "center", "details", "dialog", "dir", "div", "fieldset",
		"figcaption", "figure", "footer", "header", "hgroup", "main", "menu", "nav", "pre", "search", "section", "summary":
		return blockRule(0, 0, 0)
	case "p":
		return blockRule(paragraph, 0, block|cell|row|section)
	case "ul", "ol", "dl":
		return blockRule(0, item|definition, 0)
	case "li":
		return blockRule(item, 0, item)
	case "dd", "dt":
		return blockRule(definition, 0, definition)
	case "h1", "h2", "h3", "h4", "h5", "h6":
		return blockRule(heading, 0, 0)
	case "form":
		return blockRule(form, 0, 0)
	case "hr":
		return blockRule(void, 0, 0)
	case "a":
		return rule{is: flow | anchor, holds: anything, notIn: anchor}
	case "button":
		return rule{is: flow | button, holds: anything, notIn: button}
	case "area", "br", "embed", "img", "input", "param", "source", "track", "wbr":
		return rule{is: flow | void}
	case "base", "link", "meta":
		return rule{is: flow | metadata | void}
	case "noscript", "script", "style", "title":
		return rule{is: flow | metadata | rawText}
	case "iframe", "textarea":
		return rule{is: flow | rawText}
	case "select":
		return rule{is: flow | closesInner, holds: option | optionGroup}
	case "optgroup":
		return rule{is: optionGroup, holds: option}
	case "option":
		return rule{is: option, holds: text, endedBy: option}
	case "table":
		return rule{is: flow | closesInner, holds: tablePart | column | section | row, notIn: paragraph}
	case "caption":
		return rule{is: tablePart, holds: anything}
	case "colgroup":
		return rule{is: tablePart, holds: column}
	case "col":
		return rule{is: column | void}
	case "tbody", "tfoot", "thead":
		return rule{is: section | closesInner, holds: row, endedBy: section}
	case "tr":
		return rule{is: row | closesInner, holds: cell, endedBy: row | section}
	case "td", "th":
		return rule{is: cell | closesInner, holds: anything, hides: item | definition, endedBy: cell | row | section}
	case "svg":
		return rule{is: flow | svg, holds: text | svg}
	case "html":
		return rule{is: root, holds: head | metadata | body}
	case "head":
		return rule{is: head, holds: metadata, endedBy: body}
	case "body":
		return rule{is: body, holds: anything}
	case "applet", "basefont", "bgsound", "frame", "frameset", "image", "keygen", "listing", "marquee", "math", "nobr",
		"noembed", "noframes", "plaintext", "rb", "rp", "rt", "rtc", "template", "xmp":
		return rule{}
	}
	return rule{is: flow, holds: anything}
}

// svgRule knows the elements of icons. Many other names make the parser leave the SVG.
func svgRule(name []byte) rule {
	switch string(name) {
	case "circle", "clippath", "defs", "ellipse", "g", "line", "lineargradient", "mask", "path", "polygon", "polyline",
		"radialgradient", "rect", "stop", "svg", "symbol", "text", "tspan", "use":
		return rule{is: svg, holds: text | svg}
	case "desc", "style", "title":
		return rule{is: svg, holds: text}
	}
	return rule{}
}
