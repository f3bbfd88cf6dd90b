package status

import (
	"fmt"
	"strings"

	api "crawloperator.dev/operator/api/v1alpha1"
)

// Target is the arguments by which the plugin's commands name a crawl.
type Target string

// JobTarget names a job on a cluster.
func JobTarget(name, namespace string) Target { return Target(name + " -n " + namespace) }

// Command writes one of the plugin's commands in quotes, so that it works when it is copied from a message.
func (t Target) Command(verb string, flags ...string) string {
	return fmt.Sprintf(`"kubectl crawl %s"`, strings.Join(append([]string{verb, string(t)}, flags...), " "))
}

// ListDeadLetters is the command that lists the crawl's dead letters.
func (t Target) ListDeadLetters() string {
	return t.Command("urls", "--state", string(api.URLDeadLettered))
}
