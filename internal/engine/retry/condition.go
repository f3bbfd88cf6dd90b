package retry

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"

	"crawloperator.dev/operator/internal/engine/failure"
)

// maxConditionCost stops an expression that would hold up the crawl. One that exceeds it does not match.
const maxConditionCost = 100_000

var conditionEnv = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable("status", cel.IntType),
		cel.Variable("headers", cel.MapType(cel.StringType, cel.StringType)),
		cel.Variable("url", cel.StringType),
		cel.Variable("host", cel.StringType),
		cel.Variable("method", cel.StringType),
		cel.Variable("category", cel.StringType),
		cel.Variable("reason", cel.StringType),
	)
})

// condition is a rule's CEL expression.
type condition struct{ program cel.Program }

func compileCondition(source string) (*condition, error) {
	env, err := conditionEnv()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("column %d: %s; the inputs are status, headers, url, host, method, category and reason",
			first.Location.Column()+1, first.Message)
	}
	if ast.OutputType() != cel.BoolType {
		return nil, errors.New("must be true or false, such as status == 403")
	}
	program, err := env.Program(ast, cel.CostLimit(maxConditionCost), cel.EvalOptions(cel.OptOptimize))
	return &condition{program}, err
}

// holds takes an error, such as a header that is missing, as no match.
func (c *condition) holds(a *Attempt, builtIn *failure.Failure) bool {
	if builtIn == nil {
		builtIn = &failure.Failure{}
	}
	out, _, err := c.program.Eval(map[string]any{
		"status":   a.Status,
		"headers":  func() any { return headerInput(a) },
		"url":      a.URL.String(),
		"host":     a.URL.Host(),
		"method":   a.Method,
		"category": string(builtIn.Category),
		"reason":   builtIn.Reason,
	})
	return err == nil && out.Value() == true
}

// headerInput has each header under its lower-case name and under its usual spelling.
func headerInput(a *Attempt) map[string]string {
	headers := make(map[string]string, 2*len(a.Header))
	for name, values := range a.Header {
		headers[name] = strings.Join(values, ", ")
		headers[strings.ToLower(name)] = headers[name]
	}
	return headers
}
