package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// s3Settings is what the environment said when a store connected.
type s3Settings struct {
	endpoint, region string
	keys             credentials.Value
	askMetadata      bool
}

func readS3Settings() s3Settings {
	keys, _ := (&credentials.EnvAWS{}).RetrieveWithCredContext(nil)
	return s3Settings{
		endpoint:    cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"),
		region:      cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		keys:        keys,
		askMetadata: !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true"),
	}
}

func (s s3Settings) newClient(transport http.RoundTripper) (*minio.Core, error) {
	endpoint, err := url.Parse(s.endpoint)
	if err != nil || !isWeb(s.endpoint) || strings.Trim(endpoint.Path, "/") != "" {
		return nil, fmt.Errorf("AWS_ENDPOINT_URL must be like https://host:port, not %q", s.endpoint)
	}
	// Retries are this package's, as they must cover the body too.
	return minio.NewCore(endpoint.Host, &minio.Options{Creds: s.credentials(), Region: s.region,
		Secure: endpoint.Scheme == "https", Transport: transport, MaxRetries: 1})
}

// credentials returns the first source that has any. The client's own chain would search again
// for every request to a public bucket.
func (s s3Settings) credentials() *credentials.Credentials {
	sources := []credentials.Provider{&credentials.Static{Value: s.keys}, &credentials.FileAWSCredentials{}}
	// Roles of containers and web identities are announced, and need no look-up.
	if s.askMetadata || os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE")+os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")+
		os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") != "" {
		sources = append(sources, &credentials.IAM{Client: &http.Client{Timeout: 2 * time.Second}})
	}
	for _, source := range sources {
		found := credentials.New(source)
		if keys, err := found.GetWithContext(nil); err == nil && keys.AccessKeyID != "" {
			return found
		}
	}
	return credentials.NewStatic("", "", "", credentials.SignatureAnonymous)
}

func splitS3(address string) (bucket, key string) {
	bucket, key, _ = strings.Cut(address[len("s3://"):], "/")
	return bucket, key
}

func s3Failure(err error) error {
	var answer minio.ErrorResponse
	switch {
	case !errors.As(err, &answer):
		return err
	case answer.StatusCode == http.StatusRequestedRangeNotSatisfiable:
		return errPastEnd
	}
	cause := fmt.Errorf("S3 answered %s: %w", answer.Code, err)
	if answer.Code == "RequestTimeout" {
		return cause
	}
	return refusal(answer.StatusCode, cause)
}

func (n *network) getFromS3(ctx context.Context, address string, first, last int64) (io.ReadCloser, http.Header, error) {
	var options minio.GetObjectOptions
	client, err := n.s3()
	if err := cmp.Or(err, options.SetRange(first, last)); err != nil {
		return nil, nil, lasting{err}
	}
	bucket, key := splitS3(address)
	body, _, header, err := client.GetObject(ctx, bucket, key, options)
	return body, header, s3Failure(err)
}

func (s *Store) listS3(ctx context.Context, folder string) (entries []Entry, err error) {
	connection, err := s.connection()
	if err != nil {
		return nil, err
	}
	client, err := connection.s3()
	if err != nil {
		return nil, err
	}
	bucket, prefix := splitS3(folder)
	add := func(key string) {
		// The key of the folder itself is the marker that consoles make for it.
		if name, isFolder := strings.CutSuffix(strings.TrimPrefix(key, prefix), "/"); name != "" {
			entries = append(entries, Entry{name, isFolder})
		}
	}
	for page := (minio.ListBucketV2Result{IsTruncated: true}); page.IsTruncated; {
		token := page.NextContinuationToken
		err := connection.retry(ctx, func() (err error) {
			page, err = client.ListObjectsV2(bucket, prefix, "", token, "/", 0)
			return s3Failure(err)
		})
		if err != nil {
			return nil, err
		}
		for _, object := range page.Contents {
			add(object.Key)
		}
		for _, folder := range page.CommonPrefixes {
			add(folder.Prefix)
		}
	}
	return entries, nil
}
