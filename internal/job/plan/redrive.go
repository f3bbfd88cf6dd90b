package plan

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	api "crawloperator.dev/operator/api/v1alpha1"
)

var (
	reasonWord = regexp.MustCompile(`^[A-Z][A-Za-z0-9]{0,63}$`)
	notAHost   = regexp.MustCompile(`^$|[/ ]|^[^:]*:[0-9]+$`)
)

// CheckRedrive checks a redrive from an annotation, which no schema has seen, against the rules of spec.redrive.
// One that broke them would make the API server refuse every later plan for the job's shards.
func CheckRedrive(r *api.Redrive) error {
	if r.ID == "" || len(r.ID) > 253 {
		return errors.New("a redrive needs an id of 1 to 253 characters")
	}
	if len(r.Categories) > 16 || len(r.Reasons) > 32 || len(r.Hosts) > 64 {
		return errors.New("a redrive takes at most 16 categories, 32 reasons and 64 hosts")
	}
	for _, category := range r.Categories {
		if !slices.Contains(api.Categories[:], category) {
			return fmt.Errorf("%.64q is not a category", category)
		}
	}
	for _, reason := range r.Reasons {
		if !reasonWord.MatchString(reason) {
			return fmt.Errorf("%.64q is not a reason, which is one word with its capitals, such as ServiceUnavailable", reason)
		}
	}
	for _, host := range r.Hosts {
		if len(host) > 253 || notAHost.MatchString(host) {
			return fmt.Errorf("%.64q is not a host name, which has no scheme, port or path", host)
		}
	}
	return nil
}
