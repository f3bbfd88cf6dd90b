package plugin

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"

	"crawloperator.dev/operator/internal/engine/readout"
	"crawloperator.dev/operator/internal/engine/serve"
	"crawloperator.dev/operator/internal/plugin/local"
	"crawloperator.dev/operator/internal/plugin/manifest"
	"crawloperator.dev/operator/test/expect"
)

// store is enough of S3 for small objects.
type store struct{ objects sync.Map }

func (s *store) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPut {
		body, _ := io.ReadAll(r.Body)
		s.objects.Store(r.URL.Path, body)
	} else if body, found := s.objects.Load(r.URL.Path); found {
		w.Header().Set("Content-Length", strconv.Itoa(len(body.([]byte))))
		_, _ = w.Write(body.([]byte))
	} else {
		w.WriteHeader(http.StatusNotFound)
	}
}

// delivered is a folder whose first run has moved its one record to the bucket "crawls", with the Secret "first".
type delivered struct{ dir, site, store string }

func newDelivered(t *testing.T) *delivered {
	server := httptest.NewServer(&store{})
	t.Cleanup(server.Close)
	d := &delivered{dir: t.TempDir(), site: startSite(t), store: server.URL}
	d.run(t, "first", "crawls")
	return d
}

// secret returns the path of a manifest.
func (d *delivered) secret(t *testing.T, name, bucket string) string {
	return writeManifest(t, "apiVersion: v1\nkind: Secret\nmetadata: {name: %s}\n"+
		"stringData: {bucketURL: 's3://%s?endpoint=%s', accessKeyID: id, secretAccessKey: key}", name, bucket, d.store)
}

func (d *delivered) run(t *testing.T, secret, bucket string) {
	job := writeJob(t, fmt.Sprintf("urls: ['%s/moved'], output: {bucket: {secretRef: {name: %s}}}", d.site, secret))
	expectOutput(t, []string{"run", "-f", job, "-f", d.secret(t, secret, bucket), "--dir", d.dir, "--fresh"}, 0, "1 record")
}

func (d *delivered) results(flags ...string) []string {
	return append([]string{"results", "--dir", d.dir, "--run=1"}, flags...)
}

const adviceOnSecrets = `the run delivered with Secret "first"; name a Secret of that bucket with --bucket-secret`

func TestResultsOutliveTheNameOfTheirSecret(t *testing.T) {
	d := newDelivered(t)
	expectOutput(t, d.results(), 1, adviceOnSecrets)
	expectOutput(t, d.results("-f", d.secret(t, "other", "crawls"), "--bucket-secret=other"), 0, "page /moved")

	d.run(t, "renamed", "crawls")
	expectOutput(t, d.results("-f", d.secret(t, "renamed", "crawls")), 0, "page /moved")

	d.run(t, "moved", "elsewhere")
	moved := d.secret(t, "moved", "elsewhere")
	expectOutput(t, d.results("-f", moved), 1, `with Secret "moved"`, adviceOnSecrets)
	expectOutput(t, d.results("-f", moved, "-f", d.secret(t, "first", "crawls")), 0, "page /moved")
}

func TestAReaderUsesItsSecretWhileAnotherHasTheFolder(t *testing.T) {
	d := newDelivered(t)
	expect.OK(t, local.Folder(d.dir).Read(t.Context(), local.Query{}, func(c *serve.Client, run int32) error {
		return c.Outcomes(t.Context(), run, readout.Filter{}, func([]byte) error {
			expectOutput(t, d.results("-f", d.secret(t, "first", "crawls")), 0, "page /moved")
			return nil
		})
	}))
}

func (f *fixture) testBucketSecrets(t *testing.T) {
	d := newDelivered(t)
	serveWith := func(secret string) {
		files, err := manifest.Load([]string{d.secret(t, secret, "crawls")}, nil)
		expect.OK(t, err)
		f.replace(t, "shop-0", serve.NewVolume(d.dir, files))
	}
	patch(t, f.client.Shards.Patch, "shop-0", `{"spec":{"crawl":{"output":{"bucket":{"secretRef":{"name":"renamed"}}}}}}`)
	serveWith("renamed")
	f.expect(t, "results shop", 0, "page /moved", "page /1")

	serveWith("other")
	f.expect(t, "results shop", 1, adviceOnSecrets)
	f.expect(t, "results shop --bucket-secret other", 0, "page /moved", "page /1")
	if _, ok := f.mounted.Load("other"); !ok {
		t.Error("no pod that was read from had the Secret")
	}
}
