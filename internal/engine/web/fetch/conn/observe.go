package conn

import "context"

type onResponseKey struct{}

// OnResponse returns a context under which Send calls f when it has the head of a response.
func OnResponse(ctx context.Context, f func()) context.Context {
	return context.WithValue(ctx, onResponseKey{}, f)
}

func announceResponse(ctx context.Context) {
	if f, ok := ctx.Value(onResponseKey{}).(func()); ok {
		f()
	}
}
