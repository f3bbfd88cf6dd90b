package controller

import (
	"sync"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/retry"
	"crawloperator.dev/operator/internal/job/plan"
)

// compiling lets one manifest be compiled at a time. Each may take tens of MiB, though nearly all take a millisecond.
var compiling sync.Mutex

func checkSpec(spec *api.CrawlJobSpec) error {
	compiling.Lock()
	defer compiling.Unlock()
	return plan.Check(spec)
}

// compilePolicy checks the whole policy, and returns it without its rules, which only fetchers use.
func compilePolicy(spec *api.RetryPolicySpec) (*retry.Policy, error) {
	compiling.Lock()
	defer compiling.Unlock()
	spec = spec.DeepCopy()
	if _, err := plan.CompilePolicy(spec); err != nil {
		return nil, err
	}
	spec.Classify = nil
	return retry.Compile(spec)
}
