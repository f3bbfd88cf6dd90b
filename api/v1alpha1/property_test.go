package v1alpha1_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	validationfield "k8s.io/apimachinery/pkg/util/validation/field"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/retry"
	"crawloperator.dev/operator/internal/job/plan"
	"crawloperator.dev/operator/test/mutant"
)

var (
	seed    = flag.Uint64("seed", 1, "seed of the property tests")
	mutants = flag.Int("mutants", 4, "mutants of each value in the property tests")
)

func TestAcceptedJobsDecodeAndMakeValidShards(t *testing.T) {
	forAcceptedMutants(t, jobs, fromFile(t, "testdata/job.yaml"), func(t *testing.T, stored []byte) {
		job := decode[api.CrawlJob](t, stored)
		wantFieldError(t, plan.Check(&job.Spec))
		if next, _ := plan.Schedule(&job.Spec); next != nil && next(time.Now()).IsZero() {
			t.Errorf("schedule %q has no next tick", job.Spec.Schedule)
		}
		spec := plan.ForShard(job, nil, 1)
		spec.Shards = job.Spec.WithDefaults().Fetchers.Shards
		if job.Spec.Redrive != nil {
			spec.Redrives = []api.Redrive{*job.Spec.Redrive}
		}
		wantValidShard(t, spec)
	})
}

func TestAcceptedPoliciesDecodeAndMakeValidShards(t *testing.T) {
	forAcceptedMutants(t, policies, fromFile(t, "testdata/policy.yaml"), func(t *testing.T, stored []byte) {
		spec := &decode[api.RetryPolicy](t, stored).Spec
		wantValidShard(t, plan.ForShard(&api.CrawlJob{}, spec, 1))
		policy, err := retry.Compile(spec)
		if wantFieldError(t, err); err != nil {
			return
		}
		for _, category := range api.Categories {
			if waits := policy.Timetable(category); slices.ContainsFunc(waits, func(d time.Duration) bool { return d < 0 }) {
				t.Errorf("%s waits %v", category, waits)
			}
		}
		effective := policy.Effective()
		wantValidShard(t, plan.ForShard(&api.CrawlJob{}, &effective, 1))
	})
}

func TestAcceptedShardsDecode(t *testing.T) {
	spec := plan.ForShard(&api.CrawlJob{}, nil, 1)
	spec.OldestRun, spec.ClusterNetworks = 1, []string{"10.0.0.0/8"}
	if err := json.Unmarshal([]byte(`{"deadline":"2027-01-02T12:00:00Z"}`), &spec); err != nil {
		t.Fatal(err)
	}
	forAcceptedMutants(t, shards, shardOf(t, spec), func(t *testing.T, stored []byte) { decode[api.CrawlShard](t, stored) })
}

// forAcceptedMutants replaces each value of a spec in turn with odd ones. It checks that a local run accepts the same
// mutants as the server, and hands those to check.
func forAcceptedMutants(t *testing.T, plural string, original []byte, check func(t *testing.T, stored []byte)) {
	object := *decode[map[string]any](t, original)
	random := rand.New(rand.NewPCG(*seed, 0))
	accepted, refused := 0, 0
	mutant.Walk("spec", object["spec"], func(path string, value any, set func(any)) {
		defer set(value)
		for range *mutants {
			odd := mutant.Odd(random, value)
			set(odd)
			text := toJSON(t, object)
			stored, refusal := admit(t, plural, text)
			if _, err := loadLocally(text); plural != shards && (err == nil) != (refusal == nil) {
				t.Errorf("%s = %.80v: the server says %.300v, a local run %.300v", path, odd, refusal, err)
			}
			if refusal != nil {
				refused++
				continue
			}
			accepted++
			t.Run(fmt.Sprintf("%s=%.40v", path, odd), func(t *testing.T) { check(t, stored) })
		}
	})
	if accepted < refused/10 || refused < accepted/10 {
		t.Errorf("%d mutants were accepted and %d refused, which tests too little of one side", accepted, refused)
	}
}

// decode reads an object as the manager's cache does. If a quantity makes it hang, the test times out.
func decode[T any](t *testing.T, stored []byte) *T {
	t.Helper()
	object := new(T)
	if err := utiljson.Unmarshal(stored, object); err != nil {
		t.Fatal(err)
	}
	return object
}

func wantFieldError(t *testing.T, err error) {
	t.Helper()
	if _, ok := errors.AsType[*validationfield.Error](err); err != nil && !ok {
		t.Errorf("the error names no field: %v", err)
	}
}

func wantValidShard(t *testing.T, spec api.CrawlShardSpec) {
	t.Helper()
	if _, err := admit(t, shards, shardOf(t, spec)); err != nil {
		t.Errorf("the shard was refused: %v", err)
	}
}
