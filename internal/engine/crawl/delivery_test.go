package crawl_test

import (
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/fakes3"
	"crawloperator.dev/operator/test/site"
)

func (j *job) withStore() *fakes3.Store {
	s := fakes3.Start(j.t)
	j.files.put("store", map[string]string{"bucketURL": "s3://crawls?endpoint=" + s.URL, "accessKeyID": "id", "secretAccessKey": "key"})
	return s
}

// refusing fails the requests for keys that contain part.
func refusing(part string) func(string) fakes3.Failure {
	return func(path string) fakes3.Failure {
		if strings.Contains(path, part) {
			return fakes3.Early
		}
		return fakes3.None
	}
}

func (j *job) held(reason string) v1alpha1.Progress {
	j.t.Helper()
	return j.await(reason, func(p *v1alpha1.Progress) bool { return len(p.Holds) == 1 && p.Holds[0].Reason == reason })
}

const toBucket = "output: {bucket: {secretRef: {name: store}}}"

func TestResultsMoveToTheBucket(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t)
	urls := numbered(s.URL("/p/"), 30)
	j := newJob(t, toBucket, "", urls[:10]...)
	bucket := j.withStore()
	bucket.Fail(refusing("/"))
	expect.Equal(t, "delivered while the bucket is away", j.start().held(v1alpha1.HoldBucketUnavailable).Delivered, false)

	// The dead letters are stored and the manifest is not, and then the run changes.
	bucket.Fail(refusing("manifest"))
	expect.Eventually(t, "the dead letters", func() bool { return strings.Contains(strings.Join(bucket.Written(), " "), "dead") })
	j.setList(append(urls[:20:20], "no URL")...)
	j.apply().stop()
	bucket.Fail(refusing("nothing"))
	expect.Equal(t, "delivered", j.start().finish().Delivered, true)
	j.wantRecords(urls[:20]...)

	j.setList(urls...)
	j.apply().finish()
	j.stop()
	j.start().finish()
	j.wantRecords(urls...)
	if names := strings.Join(bucket.Written(), " "); strings.Count(names, "manifest") != 2 || strings.Contains(names, "manifest-s000-000001") {
		t.Errorf("the bucket has %s", names)
	}
	if left, _ := filepath.Glob(filepath.Join(j.dir, "*.gz")); len(left) > 0 {
		t.Errorf("the volume still has %v", left)
	}
}

func TestDeadlineEndsTheWaitForTheBucket(t *testing.T) {
	t.Parallel()
	url := site.ForTest(t).URL("/p/1")
	j := newJob(t, toBucket, "", url)
	j.withStore().Fail(refusing("/"))
	j.start().held(v1alpha1.HoldBucketUnavailable)
	j.plan.Deadline = new(metav1.Now())
	p := j.apply().finish()
	j.wantFault(p, v1alpha1.FaultDeadlineExceeded, "bucket")
	expect.Equal(t, "delivered", p.Delivered, false)
	j.wantRecords(url)
}

func TestListFromABucket(t *testing.T) {
	t.Parallel()
	url := site.ForTest(t).URL("/p/1")
	j := newJob(t, "sources: [{bucket: {secretRef: {name: store}, key: lists/urls.txt}}]", "")
	j.withStore().Put("/crawls/lists/urls.txt", []byte(url+"\n"))
	j.start().finish()
	j.wantRecords(url)
}
