package attempt

import (
	"context"
	"errors"
	"io"
	"net/http"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/failure"
	"crawloperator.dev/operator/internal/engine/retry"
	"crawloperator.dev/operator/internal/engine/web/redirect"
	"crawloperator.dev/operator/internal/engine/web/robots"
)

// maxRobotsRedirects is RFC 9309's.
const maxRobotsRedirects = 5

// Robots fetches a robots.txt. The user's rules are not applied, since they were written for pages.
type Robots struct {
	Request Request
	// Refusals counts the 403s, each through another exit, that came before.
	Refusals int
}

// RobotsOutcome is what came of a Robots. Without a Failure or a Redirect, Text is the file, or nil if there is none.
type RobotsOutcome struct {
	Result

	Text     []byte
	Refusals int
}

// Run sends the request.
func (j *Robots) Run(ctx context.Context, env *Env) Outcome {
	out := &RobotsOutcome{Refusals: j.Refusals}
	out.guard(j.Request, func() {
		response, body, f := env.Client.Stream(ctx, j.Request.Request)
		if body != nil {
			defer body.Close()
			var err error
			if out.Text, err = readRobots(body); err != nil {
				out.Text, f = nil, asFailure(err)
			}
		}
		a, f := out.received(ctx, response, f)
		if f == nil && a.Redirects() {
			_ = out.redirected(redirect.Rules{MaxHops: maxRobotsRedirects}) // One that leads nowhere means that there is no file.
		}
		out.Failure = robotsFailure(a, f, j.Request.Hop != nil)
	})
	return out
}

// readRobots reads one byte more than counts, which shows the parser that the last line may be cut.
func readRobots(body io.Reader) ([]byte, error) {
	return io.ReadAll(io.LimitReader(body, robots.MaxSize+1))
}

// robotsFailure is a failure if the file is unreachable, which holds up the host. An answer that there is no file, or
// none that can be read, allows everything.
func robotsFailure(a *retry.Attempt, f *failure.Failure, redirected bool) *failure.Failure {
	switch {
	case f != nil && f.Category == v1alpha1.Permanent && !redirected && a.Status == 0:
		// The pages would meet the same certificate or address.
		return f
	case f == nil && a.Status/100 == 5:
		if f = a.BuiltIn(); f.Category == v1alpha1.Permanent {
			f.Category = v1alpha1.Server
		}
	case f == nil && a.Status/100 != 2:
		f = a.BuiltIn()
	}
	if f == nil || f.Category == v1alpha1.Permanent || f.Category == v1alpha1.Blocked || a.Status == http.StatusUnauthorized {
		return nil
	}
	unreachable := *f
	unreachable.Detail = failure.JoinDetails("robots.txt could not be read", f.Detail)
	return &unreachable
}

// asFailure finds the failure in an error from a response's body, a bucket or a list's parser.
func asFailure(err error) *failure.Failure {
	if f, ok := errors.AsType[*failure.Failure](err); ok {
		return f
	}
	return failure.New(v1alpha1.Network, "ReadFailed", "%v", err)
}
