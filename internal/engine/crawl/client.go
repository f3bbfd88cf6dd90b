package crawl

import (
	"context"
	"io"

	"crawloperator.dev/operator/internal/engine/failure"
	"crawloperator.dev/operator/internal/engine/web/fetch"
)

// Client makes a job's requests. Its methods are those of fetch.Client.
type Client interface {
	Do(context.Context, fetch.Request) (*fetch.Response, *failure.Failure)
	Stream(context.Context, fetch.Request) (*fetch.Response, io.ReadCloser, *failure.Failure)
	HasProxies() bool
	RotateProxy(r *fetch.Response, blocked bool)
	Served(*fetch.Response)
	RefreshCredentials(*fetch.Response)
	Update(fetch.Options) error
	Close()
}
