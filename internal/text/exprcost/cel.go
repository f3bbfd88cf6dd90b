package exprcost

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
)

// CEL's type checker copies types many times, so a condition must not build large ones. Each container deepens a
// type, and a key that is not constant, as in {x: x}, can double it.
const maxContainers = 8

var (
	celParser = sync.OnceValues(func() (*cel.Env, error) { return cel.NewEnv() })

	errKey        = errors.New("too costly to compile: the keys of a map must be constants")
	errContainers = errors.New("too costly to compile: it may have 8 lists and maps that are empty or hold more than " +
		"constants; type() counts as one, and map() and filter() as two")
)

// CEL adds the cost of a condition, in which any constant text may be a pattern. Syntax errors are left to its compiler.
func (m *Meter) CEL(source string) error {
	env, err := celParser()
	if err != nil {
		return err
	}
	parsed, _ := env.Parse(source)
	if parsed == nil {
		return nil
	}
	containers := 0
	ast.PreOrderVisit(parsed.NativeRep().Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		switch kind := e.Kind(); {
		case kind == ast.LiteralKind:
			err = cmp.Or(err, m.Pattern(constantText(e)))
		case kind == ast.MapKind:
			keys, values := entries(e)
			if len(keys) > 0 && !constants(keys) {
				err = errKey
			} else if !constants(values) {
				containers++
			}
		case kind == ast.ListKind && !constants(e.AsList().Elements()), kind == ast.CallKind && e.AsCall().FunctionName() == "type":
			containers++
		}
	}))
	if containers > maxContainers {
		return errContainers
	}
	return err
}

func constantText(literal ast.Expr) string {
	switch value := literal.AsLiteral().Value().(type) {
	case string:
		return value
	case []byte:
		return string(value)
	}
	return ""
}

func entries(mapExpr ast.Expr) (keys, values []ast.Expr) {
	for _, entry := range mapExpr.AsMap().Entries() {
		keys, values = append(keys, entry.AsMapEntry().Key()), append(values, entry.AsMapEntry().Value())
	}
	return keys, values
}

func constants(all []ast.Expr) bool {
	return len(all) > 0 && !slices.ContainsFunc(all, func(e ast.Expr) bool { return e.Kind() != ast.LiteralKind })
}
