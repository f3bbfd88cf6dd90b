package frontier_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/frontier"
)

var update = flag.Bool("update", false, "rewrite the scripts' expected results")

// script is the part of a file in testdata above the dashes. Below them is what the servers saw.
type script struct {
	Policy  v1alpha1.RetryPolicySpec `json:"policy"`
	PerHost int                      `json:"perHost"`
	Delay   metav1.Duration          `json:"delay"`
	// Hosts is how many hosts behave alike. Each answers in 20 ms.
	Hosts int `json:"hosts"`
	URLs  int `json:"urls"`
	// The first failure that applies gives the answer. Otherwise the limit does, if there is one.
	Failures []struct {
		Category   v1alpha1.Category `json:"category"`
		RetryAfter metav1.Duration   `json:"retryAfter"`
		From       metav1.Duration   `json:"from"`
		Until      metav1.Duration   `json:"until"`
		URLs       *[2]int           `json:"urls"`
	} `json:"failures"`
	Limit *struct {
		PerSecond  float64         `json:"perSecond"`
		Burst      float64         `json:"burst"`
		RetryAfter metav1.Duration `json:"retryAfter"`
	} `json:"limit"`
}

func (s *script) server() func(int, time.Duration) reply {
	otherwise := func(int, time.Duration) reply { return reply{} }
	if l := s.Limit; l != nil {
		otherwise = tokenBucket(l.PerSecond, l.Burst, l.RetryAfter.Duration)
	}
	return func(n int, at time.Duration) reply {
		for _, f := range s.Failures {
			if at >= f.From.Duration && at < cmp.Or(f.Until.Duration, math.MaxInt64) && (f.URLs == nil || n >= f.URLs[0] && n <= f.URLs[1]) {
				return reply{category: f.Category, retryAfter: f.RetryAfter.Duration}
			}
		}
		return otherwise(n, at)
	}
}

func TestScripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no scripts")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			input, want, _ := strings.Cut(string(text), "----\n")
			got := play(t, input)
			if *update {
				if err := os.WriteFile(file, []byte(input+"----\n"+got), 0o600); err != nil {
					t.Fatal(err)
				}
			} else if diff := gocmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func play(t *testing.T, input string) string {
	t.Helper()
	var s script
	if err := yaml.UnmarshalStrict([]byte(input), &s); err != nil {
		t.Fatal(err)
	}
	w := newWorld(t, &s.Policy, frontier.Limits{PerHost: cmp.Or(s.PerHost, 2), Delay: s.Delay.Duration})
	for n := range cmp.Or(s.Hosts, 1) {
		w.addHost(fmt.Sprint("host", n), s.URLs, 20*time.Millisecond, s.server())
	}
	if !w.run(1_000_000) {
		t.Fatal("the crawl does not end")
	}
	return w.story()
}

// story has a line for each spell of requests without a gap of over 20 s, or of over 1 s between pages.
func (w *world) story() string {
	var out strings.Builder
	tell := func(counts map[string]int) {
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			fmt.Fprintf(&out, " %s=%d", name, counts[name])
		}
		out.WriteString("\n")
	}
	for log := w.log; len(log) > 0; {
		counts, n := map[string]int{}, 0
		for ; n < len(log); n++ {
			if n > 0 {
				gap := log[n].sent - log[n-1].sent
				if gap > 20*time.Second || gap > time.Second && log[n].reply.category == "" {
					break
				}
			}
			counts[cmp.Or(string(log[n].reply.category), "ok")]++
		}
		fmt.Fprintf(&out, "%s to %s:", log[0].sent.Round(100*time.Millisecond), log[n-1].sent.Round(100*time.Millisecond))
		tell(counts)
		log = log[n:]
	}
	outcomes := map[string]int{}
	for _, u := range w.urls {
		outcomes[u.outcome]++
	}
	out.WriteString("outcomes:")
	tell(outcomes)
	return out.String()
}
