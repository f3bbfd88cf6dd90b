package jsondoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/tdewolff/parse/v2"
	tokens "github.com/tdewolff/parse/v2/json"
)

const maxDepth = 512

var (
	// ErrCut is the error for text that is JSON as far as it goes.
	ErrCut = errors.New("the JSON stops early")
	// ErrTooDeep is the error for JSON that is valid but past the limit.
	ErrTooDeep = errors.New("the JSON is nested more than 512 deep")
)

// Check returns why text is not one JSON value, or nil.
func Check(text []byte) error {
	if json.Valid(text) {
		return nil
	}
	err := json.NewDecoder(bytes.NewReader(text)).Decode(new(json.RawMessage))
	switch {
	case err == nil:
		return errors.New("more text follows the first JSON value")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return ErrCut
	}
	return err
}

// Parse reads one JSON value. Of members with the same name, the last counts.
func Parse(text []byte) (Value, error) {
	if err := Check(text); err != nil {
		return Value{}, err
	}
	// Clipped, so that the tokenizer appends its end mark to a copy.
	b := builder{tokens: tokens.NewParser(parse.NewInputBytes(slices.Clip(text))), order: memberOrder{}}
	data, _ := b.value(0)
	return Value{data, b.order}, b.err
}

// builder turns the tokens of valid JSON into values.
type builder struct {
	tokens *tokens.Parser
	order  memberOrder
	err    error
}

// value reads the next value; ok is false at the end of an array.
func (b *builder) value(depth int) (data any, ok bool) {
	if depth > maxDepth {
		b.err = ErrTooDeep
	}
	if b.err != nil {
		return nil, false
	}
	switch kind, raw := b.tokens.Next(); kind {
	case tokens.StringGrammar:
		return b.unquote(raw), true
	case tokens.NumberGrammar:
		return json.Number(raw), true
	case tokens.LiteralGrammar:
		if raw[0] == 'n' {
			return nil, true
		}
		return raw[0] == 't', true
	case tokens.StartArrayGrammar:
		return b.array(depth + 1), true
	case tokens.StartObjectGrammar:
		return b.object(depth + 1), true
	default:
		return nil, false
	}
}

func (b *builder) array(depth int) []any {
	array := []any{}
	for {
		element, ok := b.value(depth)
		if !ok {
			return array
		}
		array = append(array, element)
	}
}

func (b *builder) object(depth int) map[string]any {
	object := map[string]any{}
	names := make([]string, 0, 4)
	for b.err == nil {
		kind, raw := b.tokens.Next()
		if kind != tokens.StringGrammar {
			break
		}
		name := b.unquote(raw)
		object[name], _ = b.value(depth)
		if len(object) > len(names) {
			names = append(names, name)
		}
	}
	b.order[address(object)] = names
	return object
}

func (b *builder) unquote(raw []byte) string {
	if bytes.IndexByte(raw, '\\') < 0 {
		return string(raw[1 : len(raw)-1])
	}
	var s string
	if err := json.Unmarshal(raw, &s); err != nil {
		b.err = err
	}
	return s
}
