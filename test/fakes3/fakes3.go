// Package fakes3 is enough of S3 for small objects, with failures that a test chooses.
package fakes3

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"sync"
	"testing"
	"time"
)

// Failure is what becomes of a request.
type Failure int

// The choices for Failure. Early is an error in place of the request's effect, and Late one after it.
const (
	None Failure = iota
	Early
	Late
)

// Store holds objects by their path, which starts with the bucket's name.
type Store struct {
	URL string

	mu      sync.Mutex
	objects map[string][]byte
	written []string
	fails   func(path string) Failure
}

// Start serves an empty store until the test ends.
func Start(t testing.TB) *Store {
	s := &Store{objects: map[string][]byte{}, fails: func(string) Failure { return None }}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Fail has each later request judged by fails, one at a time.
func (s *Store) Fail(fails func(path string) Failure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fails = fails
}

// Put stores an object.
func (s *Store) Put(objectPath string, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects[objectPath] = data
}

// Written lists the file names that clients have stored, in order.
func (s *Store) Written() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.written)
}

func (s *Store) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	failure := s.fails(r.URL.Path)
	if r.Method == http.MethodPut && failure != Early {
		s.objects[r.URL.Path] = body
		s.written = append(s.written, path.Base(r.URL.Path))
	}
	data, found := s.objects[r.URL.Path]
	s.mu.Unlock()
	switch {
	case failure != None:
		w.WriteHeader(http.StatusBadRequest)
	case !found:
		w.WriteHeader(http.StatusNotFound)
	case r.Method == http.MethodGet:
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	}
}
