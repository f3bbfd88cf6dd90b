package bucket

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"
)

const sasKey = "sasToken"

var azureStore = store{
	keys:   []string{"accountKey", sasKey},
	params: []string{"storage_account", "domain", endpointParam},
	open:   openAzure,
}

func openAzure(ctx context.Context, s *settings, client *http.Client) (*blob.Bucket, error) {
	account := s.params.Get("storage_account")
	if account == "" {
		return nil, errors.New("bucketURL needs an account, as in azblob://CONTAINER?storage_account=ACCOUNT")
	}
	service := s.endpoint()
	if service == "" {
		address, err := azureblob.NewServiceURL(&azureblob.ServiceURLOptions{AccountName: account, StorageDomain: s.params.Get("domain")})
		if err != nil {
			return nil, fmt.Errorf("bucketURL: %w", err)
		}
		service = string(address)
	}
	options := &container.ClientOptions{ClientOptions: policy.ClientOptions{
		Transport: client,
		Retry:     policy.RetryOptions{MaxRetries: attempts - 1},
	}}
	c, err := authorizeAzure(s, account, service+"/"+s.bucket, options)
	if err != nil {
		return nil, err
	}
	return azureblob.OpenBucket(ctx, c, nil)
}

func authorizeAzure(s *settings, account, address string, options *container.ClientOptions) (*container.Client, error) {
	switch {
	case len(s.keys) > 1:
		return nil, errors.New("set accountKey or sasToken, not both")
	case s.keys[sasKey] != "":
		return container.NewClientWithNoCredential(address+"?"+strings.TrimPrefix(s.keys[sasKey], "?"), options)
	case len(s.keys) == 1:
		key, err := container.NewSharedKeyCredential(account, s.keys["accountKey"])
		if err != nil {
			return nil, errors.New("accountKey must be the account's key in base64, as Azure shows it")
		}
		return container.NewClientWithSharedKeyCredential(address, key, options)
	}
	pod, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return nil, err
	}
	return container.NewClient(address, pod, options)
}
