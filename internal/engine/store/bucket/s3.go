package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"
)

const checksumParam = "request_checksum_calculation"

var s3Store = store{
	keys:   []string{"accessKeyID", "secretAccessKey", "sessionToken"},
	params: []string{"region", endpointParam, "use_path_style", checksumParam, "ssetype", "kmskeyid"},
	open:   openS3,
}

func openS3(ctx context.Context, s *settings, client *http.Client) (*blob.Bucket, error) {
	o := s3.Options{
		Region:     s.params.Get("region"),
		HTTPClient: client,
		Retryer: retry.NewStandard(func(o *retry.StandardOptions) {
			o.MaxAttempts, o.RateLimiter = attempts, ratelimit.None
		}),
	}
	if s.endpoint() != "" {
		o.BaseEndpoint = aws.String(s.endpoint())
		o.Region = cmp.Or(o.Region, "us-east-1")
	}
	var err error
	if o.UsePathStyle, err = s.flag("use_path_style", s.endpoint() != ""); err != nil {
		return nil, err
	}
	if o.RequestChecksumCalculation, err = s3Checksums(s); err != nil {
		return nil, err
	}
	encryption := types.ServerSideEncryption(s.params.Get("ssetype"))
	if encryption != "" && !slices.Contains(encryption.Values(), encryption) {
		return nil, fmt.Errorf("bucketURL's ssetype must be one of %v", encryption.Values())
	}
	if err := authorizeS3(ctx, s, &o); err != nil {
		return nil, err
	}
	if o.Region == "" {
		return nil, errors.New("bucketURL needs a region, as in s3://NAME?region=eu-central-1")
	}
	return s3blob.OpenBucket(ctx, s3.New(o), s.bucket, &s3blob.Options{
		RequestChecksumCalculation: o.RequestChecksumCalculation,
		EncryptionType:             encryption,
		KMSEncryptionID:            s.params.Get("kmskeyid"),
	})
}

// s3Checksums leaves Amazon's trailing checksums off for other stores, some of which refuse or mangle them.
func s3Checksums(s *settings) (aws.RequestChecksumCalculation, error) {
	switch value := s.params.Get(checksumParam); {
	case value == "when_required", value == "" && s.endpoint() != "":
		return aws.RequestChecksumCalculationWhenRequired, nil
	case value == "when_supported", value == "":
		return aws.RequestChecksumCalculationWhenSupported, nil
	}
	return 0, fmt.Errorf("bucketURL's %s must be when_required or when_supported", checksumParam)
}

func authorizeS3(ctx context.Context, s *settings, o *s3.Options) error {
	if len(s.keys) == 0 {
		pod, err := config.LoadDefaultConfig(ctx, config.WithRegion(o.Region), config.WithDefaultsMode(aws.DefaultsModeLegacy))
		o.Credentials, o.Region = pod.Credentials, pod.Region
		return err
	}
	id, key := s.keys["accessKeyID"], s.keys["secretAccessKey"]
	if id == "" || key == "" {
		return errors.New("accessKeyID and secretAccessKey must both be set")
	}
	o.Credentials = credentials.NewStaticCredentialsProvider(id, key, s.keys["sessionToken"])
	return nil
}
