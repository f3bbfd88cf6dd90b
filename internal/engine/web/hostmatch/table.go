package hostmatch

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"crawloperator.dev/operator/api/v1alpha1"
)

// Table is spec.hosts, compiled and in the same order.
type Table []Entry

// Entry is one entry of spec.hosts.
type Entry struct {
	v1alpha1.HostSettings

	Pattern Pattern
}

// NewTable compiles spec.hosts, with which it shares no memory. Its error is a *field.Error.
func NewTable(hosts []v1alpha1.HostSettings) (Table, error) {
	table := make(Table, len(hosts))
	for i := range hosts {
		pattern, err := Compile(hosts[i].Name, field.NewPath("spec", "hosts").Index(i).Child("name"))
		if err != nil {
			return nil, err
		}
		table[i] = Entry{HostSettings: *hosts[i].DeepCopy(), Pattern: pattern}
	}
	return table, nil
}

// Index is the place of the entry that applies to a host, which is the first that matches, or -1.
func (t Table) Index(host string) int {
	return slices.IndexFunc(t, func(e Entry) bool { return e.Pattern.Matches(host) })
}

// For returns the entry that applies to a host, or an empty one.
func (t Table) For(host string) v1alpha1.HostSettings {
	if i := t.Index(host); i >= 0 {
		return t[i].HostSettings
	}
	return v1alpha1.HostSettings{}
}
