// Package cluster reaches a job's volumes through the pods that mount them.
package cluster

import (
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"crawloperator.dev/operator/internal/kube"
)

// cleanUpTimeout bounds what is undone on the way out. Whatever is left behind expires by itself.
const cleanUpTimeout = 5 * time.Second

// Cluster is one namespace of a cluster.
type Cluster struct {
	*kube.Client

	config *rest.Config
	clock  *serverClock
}

// New returns a Cluster. It sends no request.
func New(config *rest.Config, namespace string) (*Cluster, error) {
	clock := &serverClock{}
	timed := rest.CopyConfig(config)
	timed.Wrap(func(next http.RoundTripper) http.RoundTripper { return clockReader{next, clock} })
	client, err := kube.New(timed, namespace)
	return &Cluster{Client: client, config: config, clock: clock}, err
}

// serverClock tells the cluster's time. A lease written by a laptop whose clock is slow would be born expired.
type serverClock struct{ ahead atomic.Int64 }

func (c *serverClock) now() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) }

type clockReader struct {
	next  http.RoundTripper
	clock *serverClock
}

func (r clockReader) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := r.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
		r.clock.ahead.Store(int64(time.Until(date)))
	}
	return resp, nil
}
