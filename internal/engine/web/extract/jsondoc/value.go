// Package jsondoc reads JSON and queries it with JSONPath. Numbers keep their digits and objects the order of
// their members, so the same page always gives the same record.
package jsondoc

import (
	"encoding/json"
	"reflect"
	"strconv"

	"crawloperator.dev/operator/internal/text/safetext"
)

// Value is one part of a JSON document.
type Value struct {
	// data has the shapes that the JSONPath library works on.
	data  any
	order memberOrder
}

// memberOrder holds the names of each object of a document as they were written, by the address of its map.
type memberOrder map[uintptr][]string

func address(object map[string]any) uintptr { return reflect.ValueOf(object).Pointer() }

// Scalar returns a number, a string or a Boolean as a Value.
func Scalar[T json.Number | string | bool](v T) Value { return Value{data: v} }

// IsNull reports whether v is null.
func (v Value) IsNull() bool { return v.data == nil }

// IsNumber reports whether v is a number.
func (v Value) IsNumber() bool {
	_, ok := v.data.(json.Number)
	return ok
}

// IsString reports whether v is a string.
func (v Value) IsString() bool {
	_, ok := v.data.(string)
	return ok
}

// IsContainer reports whether v is an array or an object.
func (v Value) IsContainer() bool {
	switch v.data.(type) {
	case []any, map[string]any:
		return true
	}
	return false
}

// Elements returns the elements of an array, or else v alone.
func (v Value) Elements() []Value {
	array, ok := v.data.([]any)
	if !ok {
		return []Value{v}
	}
	values := make([]Value, len(array))
	for i, data := range array {
		values[i] = Value{data, v.order}
	}
	return values
}

// Text returns the content of a string, and any other value as JSON.
func (v Value) Text() string {
	if s, ok := v.data.(string); ok {
		return s
	}
	return string(v.Append(nil))
}

// Append appends v as compact JSON.
func (v Value) Append(dst []byte) []byte {
	switch data := v.data.(type) {
	case string:
		return safetext.AppendJSON(dst, data)
	case json.Number:
		return append(dst, data...)
	case bool:
		return strconv.AppendBool(dst, data)
	case []any:
		dst = append(dst, '[')
		for i, element := range data {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = Value{element, v.order}.Append(dst)
		}
		return append(dst, ']')
	case map[string]any:
		dst = append(dst, '{')
		for i, name := range v.order[address(data)] {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = Value{data[name], v.order}.Append(append(safetext.AppendJSON(dst, name), ':'))
		}
		return append(dst, '}')
	}
	return append(dst, "null"...)
}
