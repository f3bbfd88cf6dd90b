//go:build e2e

package e2e

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httputil"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/daemon"
	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/harness"
)

func TestResultsReachS3OnceThroughAnOutageAndKillsInMidUpload(t *testing.T) {
	t.Parallel()
	const keyID, secret = "crawler", "canary-of-the-bucket"
	store := daemon.StartSeaweedFS(t, keyID, secret)
	f := setUp(t)
	relay := startRelay(t, store.Address)
	f.secret("bucket", map[string]string{
		"bucketURL": "s3://" + daemon.Bucket + "?region=us-east-1&endpoint=" + relay.url, "accessKeyID": keyID, "secretAccessKey": secret,
	})
	urls := f.pages("/p/", 1000)
	const output = "output: {bucket: {secretRef: {name: bucket}}}"
	// The delay makes the crawl outlast its troubles.
	job := f.crawl("shop", urls, output, "politeness: {delay: 300ms}")

	for _, stage := range []uploadStage{halfSent, storedUnanswered} {
		t.Log("killing the fetcher when an upload is", stage)
		relay.freezeAt.Store(stage)
		f.Eventually("an upload is "+string(stage), func() bool { return relay.frozen.Swap(false) })
		process, err := os.FindProcess(f.fetcherPID())
		expect.OK(t, err)
		expect.OK(t, process.Kill())
	}

	t.Log("stopping the server")
	store.Stop()
	stopped := time.Now()
	f.Wait(`jsonpath={.status.conditions[?(@.type=="Stalled")].reason}=`+api.HoldBucketUnavailable, job.String())
	f.expectNoTrace(job, secret)
	time.Sleep(30*time.Second - time.Since(stopped))
	store.Start()
	f.crawl("shop", urls, output)
	job.WaitFor(api.ConditionComplete)

	if diff := cmp.Diff(slices.Sorted(slices.Values(urls)), recordsIn(t, store.Objects())); diff != "" {
		t.Errorf("records in the bucket (-want +got):\n%s", diff)
	}
	job.ExpectRecords(urls)
}

// recordsIn checks that a bucket holds just what its one manifest lists, and returns its records' URLs in order.
func recordsIn(t *testing.T, objects map[string][]byte) []string {
	t.Helper()
	keys := slices.Sorted(maps.Keys(objects))
	i := slices.IndexFunc(keys, func(key string) bool { return strings.Contains(key, "/manifest-") })
	if i < 0 {
		t.Fatalf("there is no manifest among %q", keys)
	}
	type file struct{ Key, SHA256 string }
	manifest := harness.Decode[struct {
		Records     []file
		DeadLetters file
	}](t, string(objects[keys[i]]))[0]
	if len(keys) != len(manifest.Records)+2 {
		t.Errorf("the manifest lists %+v, and the bucket holds %q", manifest, keys)
	}
	var urls []string
	for _, f := range append(manifest.Records, manifest.DeadLetters) {
		if sum := fmt.Sprintf("%x", sha256.Sum256(objects[f.Key])); sum != f.SHA256 {
			t.Errorf("%+v has the checksum %s", f, sum)
		}
		for _, record := range harness.Decode[harness.Record](t, gunzip(t, objects[f.Key])) {
			urls = append(urls, record.URL)
		}
	}
	t.Logf("the bucket holds %d segments", len(manifest.Records))
	slices.Sort(urls)
	return urls
}

type uploadStage string

const (
	halfSent         uploadStage = "half sent"
	storedUnanswered uploadStage = "stored but not answered"
)

// A relay stands before the S3 server, so that a test can freeze one upload until its sender is gone.
type relay struct {
	url      string
	freezeAt atomic.Value // the uploadStage of the next upload
	frozen   atomic.Bool
}

func startRelay(t *testing.T, upstream string) *relay {
	t.Helper()
	r := &relay{}
	r.url = serve(t, &httputil.ReverseProxy{
		// The Host header stays, because it is signed.
		Rewrite:      func(p *httputil.ProxyRequest) { p.Out.URL.Scheme, p.Out.URL.Host = "http", upstream },
		Transport:    r,
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	})
	return r
}

func (r *relay) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodPut || request.ContentLength == 0 {
		return http.DefaultTransport.RoundTrip(request)
	}
	stage, _ := r.freezeAt.Swap(uploadStage("")).(uploadStage)
	if stage == "" {
		return http.DefaultTransport.RoundTrip(request)
	}
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	freeze := readerFunc(func([]byte) (int, error) {
		r.frozen.Store(true)
		<-request.Context().Done()
		return 0, io.ErrUnexpectedEOF
	})
	if stage == halfSent {
		request.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body[:len(body)/2]), freeze))
		return http.DefaultTransport.RoundTrip(request)
	}
	request.Body = io.NopCloser(bytes.NewReader(body))
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusOK {
		r.freezeAt.Store(stage)
		return response, err
	}
	response.Body.Close()
	_, err = freeze(nil)
	return nil, err
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
