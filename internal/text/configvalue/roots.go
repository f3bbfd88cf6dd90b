package configvalue

import (
	"crypto/x509"
	"errors"
	"fmt"
)

// ErrNoCertificate is the error for a value that is not PEM, or has only keys in it.
var ErrNoCertificate = errors.New("no PEM certificate")

// Roots returns the public roots together with the certificates in value.
func Roots(value []byte) (*x509.CertPool, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, fmt.Errorf("reading the public roots: %w", err)
	}
	if !roots.AppendCertsFromPEM([]byte(Word(value))) {
		return nil, ErrNoCertificate
	}
	return roots, nil
}
