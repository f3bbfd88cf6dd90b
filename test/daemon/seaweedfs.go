package daemon

import (
	"fmt"
	"io"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"crawloperator.dev/operator/test/expect"
)

// Bucket is the name of SeaweedFS's one bucket.
const Bucket = "crawls"

// SeaweedFS is a real S3 server.
type SeaweedFS struct {
	*Process

	client *s3.Client
}

// StartSeaweedFS starts a server on loopback that accepts one key, and makes an empty Bucket.
func StartSeaweedFS(t testing.TB, keyID, secret string) *SeaweedFS {
	t.Helper()
	args := []string{
		"-logtostderr", "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-dir=.",
		"-master.volumeSizeLimitMB=64", "-volume.max=32", "-volume.minFreeSpace=0",
		"-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock",
	}
	services := []string{"s3", "master", "volume", "filer"}
	addresses := freeAddresses(t, "127.0.0.1", 2*len(services))
	for i, service := range services {
		args = append(args, fmt.Sprintf("-%s.port=%d", service, addresses[2*i].Port),
			fmt.Sprintf("-%s.port.grpc=%d", service, addresses[2*i+1].Port))
	}
	p := newProcess(t, addresses[0].String(), "weed", args...)
	p.write("s3.json", fmt.Appendf(nil,
		`{"identities":[{"name":"test","actions":["Admin"],"credentials":[{"accessKey":%q,"secretKey":%q}]}]}`, keyID, secret))
	p.Start()

	client := s3.New(s3.Options{
		Region: "us-east-1", BaseEndpoint: new("http://" + p.Address), UsePathStyle: true, RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider(keyID, secret, ""),
	})
	p.await(func() error {
		_, err := client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new(Bucket)})
		return err
	})
	return &SeaweedFS{p, client}
}

// Objects returns the first 1,000 objects in the Bucket, by key.
func (s *SeaweedFS) Objects() map[string][]byte {
	s.t.Helper()
	list, err := s.client.ListObjectsV2(s.t.Context(), &s3.ListObjectsV2Input{Bucket: new(Bucket)})
	expect.OK(s.t, err)
	objects := map[string][]byte{}
	for _, entry := range list.Contents {
		object, err := s.client.GetObject(s.t.Context(), &s3.GetObjectInput{Bucket: new(Bucket), Key: entry.Key})
		expect.OK(s.t, err)
		objects[*entry.Key], err = io.ReadAll(object.Body)
		expect.OK(s.t, err)
		expect.OK(s.t, object.Body.Close())
	}
	return objects
}
