package bucket

import (
	"context"
	"errors"
	"net/http"

	"cloud.google.com/go/storage"
	"gocloud.dev/blob"
	"gocloud.dev/blob/gcsblob"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/option"
)

var gcsStore = store{keys: []string{"serviceAccountKey"}, params: []string{endpointParam}, open: openGCS}

func openGCS(ctx context.Context, s *settings, client *http.Client) (*blob.Bucket, error) {
	tokens, err := gcsTokens(ctx, s, client)
	if err != nil {
		return nil, err
	}
	signed := *client
	signed.Transport = &oauth2.Transport{Source: tokens, Base: client.Transport}
	// Unless it is told to leave authentication alone, NewClient asks the metadata server for an identity.
	options := []option.ClientOption{option.WithHTTPClient(&signed), option.WithoutAuthentication()}
	if s.endpoint() != "" {
		options = append(options, option.WithEndpoint(s.endpoint()+"/storage/v1/"))
	}
	gcs, err := storage.NewClient(ctx, options...)
	if err != nil {
		return nil, err
	}
	gcs.SetRetry(storage.WithMaxAttempts(attempts))
	return gcsblob.OpenBucket(ctx, nil, s.bucket, &gcsblob.Options{Client: gcs})
}

func gcsTokens(ctx context.Context, s *settings, client *http.Client) (oauth2.TokenSource, error) {
	// A token is fetched outside the context of the call that needs it, so it gets a timeout of its own.
	bounded := *client
	bounded.Timeout = stallTimeout
	ctx = context.WithValue(ctx, oauth2.HTTPClient, &bounded)
	if len(s.keys) == 0 {
		return oauth2.ReuseTokenSource(nil, podTokens{ctx}), nil
	}
	// Google's other kinds of credentials file can name a local file to read or a program to run.
	account, err := google.JWTConfigFromJSON([]byte(s.keys["serviceAccountKey"]), storage.ScopeReadWrite)
	if err != nil {
		return nil, errors.New("serviceAccountKey must be the JSON key file of a service account")
	}
	return account.TokenSource(ctx), nil
}

// podTokens looks for the pod's identity only when a token is needed, since looking takes a request.
type podTokens struct {
	ctx context.Context
}

func (p podTokens) Token() (*oauth2.Token, error) {
	source, err := google.DefaultTokenSource(p.ctx, storage.ScopeReadWrite)
	if err != nil {
		return nil, err
	}
	return source.Token()
}
