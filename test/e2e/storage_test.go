//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/harness"
)

func TestALargerSizeThatTheClassRefusesIsReported(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	urls := f.pages("/p/", 2)
	job := f.crawl("shop", urls)
	job.WaitFor(api.ConditionComplete)
	class := f.Kubectl("get", "persistentvolumeclaims", "--output=jsonpath={.items[0].spec.storageClassName}")
	if f.Kubectl("get", "storageclass", class, "--output=jsonpath={.allowVolumeExpansion}") == "true" {
		t.Skip("the default class can grow")
	}

	urls = f.pages("/p/", 3)
	f.crawl("shop", urls, "storage: {size: 200Gi}")
	if c := job.WaitForMessage("cannot grow to 200Gi"); c.Type != "StorageMismatch" || c.Reason != "CannotGrow" {
		t.Errorf("got %+v", c)
	}
	job.WaitFor(api.ConditionComplete)
	job.ExpectRecords(urls)
}

func TestLongALostVolumeIsNeverTakenForSuccess(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(fixture, harness.Job){
		"claim deleted":  func(f fixture, job harness.Job) { f.Kubectl("delete", "persistentvolumeclaims", job.Selector()) },
		"volume emptied": emptyVolume,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := setUp(t)
			urls := f.pages("/p/", 500)
			job := f.crawl("shop", urls, "politeness: {delay: 1s}")
			f.Eventually("a page is counted", func() bool { return job.Status().Counts.Succeeded > 0 })
			f.Kubectl("crawl", "suspend", "shop")
			job.WaitForPhase(api.PhaseSuspended)
			job.WaitForNoPod()

			lose(f, job)
			f.crawl("shop", urls, "suspend: false")
			job.WaitFor(api.ConditionFailed)
			if c := job.Condition(api.ConditionFailed); c.Reason != api.FaultVolumeLost {
				t.Errorf("got %+v", c)
			}

			f.Kubectl("crawl", "rerun", "shop")
			job.WaitFor(api.ConditionComplete)
			job.ExpectRecords(urls)
		})
	}
}

// emptyVolume does what replacing a node does to its local disks.
func emptyVolume(f fixture, job harness.Job) {
	volume := f.Kubectl("get", "persistentvolumeclaims", job.Selector(), "--output=jsonpath={.items[0].spec.volumeName}")
	dir := strings.TrimSpace(f.Kubectl("get", "persistentvolume", volume, "--output=jsonpath={.spec.local.path}"))
	if _, err := os.Stat(filepath.Join(dir, "run-1")); dir == "" || err != nil {
		f.t.Skip("the volume is not a folder of this machine")
	}
	entries, err := os.ReadDir(dir)
	expect.OK(f.t, err)
	for _, entry := range entries {
		expect.OK(f.t, os.RemoveAll(filepath.Join(dir, entry.Name())))
	}
}
