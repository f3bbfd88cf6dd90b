package site

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"
)

const logPath = "/_site/log"

// Request is one entry of the log.
type Request struct {
	// Time is when it arrived, and Answered when the answer began: zero until then, or if the client left first.
	Time     time.Time `json:"time"`
	Answered time.Time `json:"answered,omitzero"`
	// Host has no port. Path includes the query.
	Host   string      `json:"host"`
	Method string      `json:"method"`
	Path   string      `json:"path"`
	Header http.Header `json:"header"`
	Body   string      `json:"body,omitempty"`
	// Remote is the address and port that it came from, so it also identifies the connection.
	Remote string `json:"remote"`
	// Status, Fault and RetryAfter describe the answer. Status is 0 for a reset.
	Status     int    `json:"status"`
	Fault      Fault  `json:"fault,omitempty"`
	RetryAfter string `json:"retryAfter,omitempty"`
}

// Served reports whether the answer was a whole 200.
func (r *Request) Served() bool {
	return r.Status == http.StatusOK && r.Fault == "" && !r.Answered.IsZero()
}

func (r *Request) cameThrough(proxy string) bool {
	return strings.Contains(r.Header.Get("Via"), proxy)
}

func (r *Request) basicAuth() (user, password string, ok bool) {
	return (&http.Request{Header: r.Header}).BasicAuth()
}

// Log returns every request so far, in order of arrival.
func (s *Site) Log() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.log)
}

// Requests returns the part of the log that a rule with this host and path would match.
func (s *Site) Requests(host, path string) []Request {
	filter := Rule{Host: host, Path: path}
	s.mu.Lock()
	defer s.mu.Unlock()
	var matched []Request
	for i := range s.log {
		if filter.matches(&s.log[i]) {
			matched = append(matched, s.log[i])
		}
	}
	return matched
}

func (s *Site) serveLog(w http.ResponseWriter) {
	out := json.NewEncoder(w)
	for _, req := range s.Log() {
		if out.Encode(req) != nil {
			return
		}
	}
}
