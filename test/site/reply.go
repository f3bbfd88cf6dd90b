package site

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"
)

// A Reply is one answer. The zero Reply is the usual page.
type Reply struct {
	// Status is 200 if unset, or 302 with a Location.
	Status int `json:"status,omitempty"`
	// RetryAfter and Location are the values of those headers, and Header holds any others.
	RetryAfter string            `json:"retryAfter,omitempty"`
	Location   string            `json:"location,omitempty"`
	Header     map[string]string `json:"header,omitempty"`
	// Delay passes before the answer begins.
	Delay time.Duration `json:"delay,omitempty"`
	// Fault breaks the answer.
	Fault Fault `json:"fault,omitempty"`

	// Body is sent in place of the page, as HTML unless Header says otherwise.
	Body string `json:"body,omitempty"`
	// Stalls are the places, in order, at which the body stops for a while.
	Stalls []Stall `json:"stalls,omitempty"`
	// Changed gives the page a new layout, with neither h1 nor .price.
	Changed bool `json:"changed,omitempty"`
	// Minified leaves out the page's closing body and html tags, as minifiers do.
	Minified bool `json:"minified,omitempty"`
	// Links are the targets of the page's links.
	Links []string `json:"links,omitempty"`
}

// A Stall is a pause after so many bytes of a body.
type Stall struct {
	After int           `json:"after"`
	For   time.Duration `json:"for"`
}

// A Fault is a way to break an answer.
type Fault string

// The faults.
const (
	// Reset resets the connection once the request is read.
	Reset Fault = "Reset"
	// Down is Reset, as the log shows it during Rule.DownFor.
	Down Fault = "Down"
	// Cut declares the whole body's length, sends half and closes the connection.
	Cut Fault = "Cut"
	// Half sends half of the body in a well-formed response.
	Half Fault = "Half"
	// HalfUnframed sends half of the body, with no length or chunks, and closes the connection.
	HalfUnframed Fault = "HalfUnframed"
)

func (r *Reply) status() int {
	switch {
	case r.Fault == Reset || r.Fault == Down:
		return 0
	case r.Status != 0:
		return r.Status
	case r.Location != "":
		return http.StatusFound
	}
	return http.StatusOK
}

func (r *Reply) body(p page) []byte {
	switch status := r.status(); {
	case r.Body != "":
		return []byte(r.Body)
	case status != http.StatusOK:
		return []byte(http.StatusText(status))
	}
	return r.render(p)
}

// send ignores write errors, since clients that hang up are part of what the site is for.
func (r *Reply) send(ctx context.Context, w http.ResponseWriter, p page) {
	if r.status() == 0 {
		takeOver(w, func(conn *net.TCPConn, _ *bufio.Writer) { _ = conn.SetLinger(0) })
		return
	}
	body := r.body(p)
	half := body[:len(body)/2]
	r.setHeader(w.Header())
	switch r.Fault {
	case HalfUnframed:
		takeOver(w, func(_ *net.TCPConn, out *bufio.Writer) {
			fmt.Fprintf(out, "HTTP/1.1 %d %s\r\nConnection: close\r\n", r.status(), http.StatusText(r.status()))
			_ = w.Header().Write(out)
			fmt.Fprintf(out, "\r\n%s", half)
			_ = out.Flush()
		})
	case Half:
		r.write(ctx, w, len(half), half)
	case Cut:
		r.write(ctx, w, len(body), half) // net/http closes the connection after a short body
	default:
		r.write(ctx, w, len(body), body)
	}
}

func (r *Reply) setHeader(h http.Header) {
	h.Set("Content-Type", "text/html; charset=utf-8")
	if r.RetryAfter != "" {
		h.Set("Retry-After", r.RetryAfter)
	}
	if r.Location != "" {
		h.Set("Location", r.Location)
	}
	for name, value := range r.Header {
		h.Set(name, value)
	}
}

// write declares a length, and sends body with its stalls.
func (r *Reply) write(ctx context.Context, w http.ResponseWriter, length int, body []byte) {
	w.Header().Set("Content-Length", strconv.Itoa(length))
	w.WriteHeader(r.status())
	sent := 0
	for _, stall := range r.Stalls {
		upTo := min(stall.After, len(body))
		_, _ = w.Write(body[sent:upTo])
		_ = http.NewResponseController(w).Flush()
		if sent = upTo; !sleep(ctx, stall.For) {
			return
		}
	}
	_, _ = w.Write(body[sent:])
}

// takeOver hands the bare connection to use, then closes it.
func takeOver(w http.ResponseWriter, use func(*net.TCPConn, *bufio.Writer)) {
	conn, buffers, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer conn.Close()
	use(conn.(*net.TCPConn), buffers.Writer)
}

// sleep reports whether the client is still there after d.
func sleep(ctx context.Context, d time.Duration) bool {
	if d <= 0 {
		return true
	}
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
