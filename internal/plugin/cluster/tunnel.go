package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"

	"crawloperator.dev/operator/internal/engine/serve"
	"crawloperator.dev/operator/internal/kube/fetcherpod"
)

// A tunnel is one connection to a pod's loopback port. Unlike "kubectl port-forward" it opens no local port, which
// other users of this machine could read the results from.
type tunnel struct {
	httpstream.Stream

	conn httpstream.Connection
}

func (t tunnel) Close() error { return t.conn.Close() }

// forward gives up on a handshake that stalls, which client-go's dialers can neither time nor cancel.
func (c *Cluster) forward(ctx context.Context, pod string) (io.ReadWriteCloser, error) {
	type result struct {
		conn io.ReadWriteCloser
		err  error
	}
	ctx, cancel := context.WithTimeoutCause(ctx, serve.StallTimeout, serve.Passing(serve.ErrStalled))
	defer cancel()
	opened := make(chan result)
	go func() {
		conn, err := c.openTunnel(pod)
		select {
		case opened <- result{conn, err}:
		case <-ctx.Done():
			if err == nil {
				_ = conn.Close()
			}
		}
	}()
	select {
	case r := <-opened:
		return r.conn, r.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (c *Cluster) openTunnel(pod string) (io.ReadWriteCloser, error) {
	dialer, err := c.dialer(pod)
	if err != nil {
		return nil, err
	}
	conn, _, err := dialer.Dial(portforward.PortForwardProtocolV1Name)
	if err != nil {
		err = fmt.Errorf("port-forward to pod %s: %w", pod, err)
		if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
			return nil, err
		}
		return nil, serve.Passing(err)
	}
	stream, err := openStream(conn)
	if err != nil {
		return nil, serve.Passing(errors.Join(err, conn.Close()))
	}
	return tunnel{stream, conn}, nil
}

// dialer prefers WebSockets, which pass through more proxies, as kubectl does.
func (c *Cluster) dialer(pod string) (httpstream.Dialer, error) {
	url := c.Pods.GetClient().Post().Namespace(c.Namespace).Resource("pods").Name(pod).SubResource("portforward").URL()
	transport, upgrader, err := spdy.RoundTripperFor(c.config)
	if err != nil {
		return nil, err
	}
	websockets, err := portforward.NewSPDYOverWebsocketDialerForStreaming(url, c.config)
	if err != nil {
		return nil, err
	}
	plain := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, url)
	return portforward.NewFallbackDialerForStreaming(websockets, plain, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	}), nil
}

func openStream(conn httpstream.Connection) (httpstream.Stream, error) {
	open := func(streamType string) (httpstream.Stream, error) {
		headers := http.Header{}
		headers.Set(corev1.StreamType, streamType)
		headers.Set(corev1.PortHeader, strconv.Itoa(fetcherpod.Port))
		headers.Set(corev1.PortForwardRequestIDHeader, "0")
		return conn.CreateStream(headers)
	}
	errorStream, err := open(corev1.StreamTypeError)
	if err != nil {
		return nil, err
	}
	_ = errorStream.Close() // Only our half: we send nothing on it.
	go func() {
		// The node reports here that nothing listens yet, and may leave the data stream open.
		if n, _ := io.Copy(io.Discard, errorStream); n > 0 {
			_ = conn.Close()
		}
	}()
	return open(corev1.StreamTypeData)
}
