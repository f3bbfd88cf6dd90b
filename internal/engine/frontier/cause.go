package frontier

import (
	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/failure"
	"crawloperator.dev/operator/internal/text/safetext"
)

// maxDetail bounds what is stored of a site's words.
const maxDetail = 400

// Cause is the category and reason of a failure.
type Cause struct {
	Category v1alpha1.Category `cbor:"1,keyasint,omitempty"`
	Reason   string            `cbor:"2,keyasint,omitempty"`
	Detail   string            `cbor:"3,keyasint,omitempty"`
}

// CauseOf returns a failure as it is stored.
func CauseOf(f *failure.Failure) Cause {
	return Cause{Category: f.Category, Reason: f.Reason, Detail: safetext.Line(f.Detail, maxDetail)}
}

func (c Cause) String() string {
	return (&failure.Failure{Category: c.Category, Reason: c.Reason, Detail: c.Detail}).Error()
}
