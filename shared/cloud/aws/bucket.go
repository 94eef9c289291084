package aws

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"

	"github.com/flotsam/flotsam/shared/cloud"
	"github.com/flotsam/flotsam/shared/inventory"
)

const kindBucket = "bucket"

func (c *client) bucket() cloud.Kind {
	return declare(cloud.Kind{
		// A cluster in any region can keep its data in this one.
		Name: kindBucket, Class: inventory.Data, Global: true, Independent: true, AlwaysReread: true,
		Permissions: allow("s3:ListAllMyBuckets s3:GetBucketLocation s3:GetBucketTagging s3:GetBucketObjectLockConfiguration",
			"s3:ListBucketVersions s3:DeleteObject s3:DeleteObjectVersion s3:DeleteBucket"),
		Delete:  c.deleteBucket,
		Command: func(r inventory.Resource) string { return c.cli("s3", "rb", "--force", "s3://"+handle(r)) },
		Console: func(r inventory.Resource) string {
			return strings.Replace(strings.TrimSuffix(c.page("s3", ""), "#"), "/home", "/buckets/"+url.PathEscape(handle(r)), 1)
		},
	}, withLock(c.readBuckets, c.objectLock))
}

func (c *client) readBuckets(ctx context.Context, name string) ([]inventory.Resource, error) {
	var buckets []s3types.Bucket
	input := &s3.ListBucketsInput{BucketRegion: &c.region, Prefix: optional(name), MaxBuckets: new(int32(1000))}
	err := pages(ctx, s3.NewListBucketsPaginator(c.s3, input), func(page *s3.ListBucketsOutput) {
		for _, bucket := range page.Buckets {
			if name == "" || text(bucket.Name) == name {
				buckets = append(buckets, bucket)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return gather(buckets, func(bucket s3types.Bucket) ([]inventory.Resource, error) {
		if region, err := c.regionOf(ctx, bucket); err != nil || region != c.region {
			return nil, err
		}
		reply, err := c.s3.GetBucketTagging(ctx, &s3.GetBucketTaggingInput{Bucket: bucket.Name, ExpectedBucketOwner: &c.account})
		if codeOf(err) == "NoSuchTagSet" {
			reply = &s3.GetBucketTaggingOutput{}
		} else if err != nil {
			return nil, fmt.Errorf("bucket %s: %w", text(bucket.Name), err)
		}
		tags := tagMap(reply.TagSet, func(t s3types.Tag) (_, _ *string) { return t.Key, t.Value })
		r := newResource(kindBucket, "arn:"+c.partition+":s3:::"+text(bucket.Name), tags)
		r.Name, r.Created = text(bucket.Name), aws.ToTime(bucket.CreationDate)
		r.UID = r.Created.UTC().Format(time.RFC3339)
		setFact(&r, factHandle, r.Name)
		return one(r), nil
	})
}

// regionOf asks where a bucket is when the listing does not say, and so may not have been filtered.
func (c *client) regionOf(ctx context.Context, bucket s3types.Bucket) (string, error) {
	if bucket.BucketRegion != nil {
		return *bucket.BucketRegion, nil
	}
	reply, err := c.s3.GetBucketLocation(ctx, &s3.GetBucketLocationInput{Bucket: bucket.Name})
	if err != nil {
		return "", err
	}
	return cmp.Or(string(reply.LocationConstraint), "us-east-1"), nil
}

func (c *client) objectLock(ctx context.Context, name string) (*inventory.Lock, error) {
	reply, err := c.s3.GetObjectLockConfiguration(ctx, &s3.GetObjectLockConfigurationInput{Bucket: &name, ExpectedBucketOwner: &c.account})
	if codeOf(err) == "ObjectLockConfigurationNotFoundError" {
		return nil, nil
	}
	if err != nil || reply.ObjectLockConfiguration == nil || reply.ObjectLockConfiguration.ObjectLockEnabled != s3types.ObjectLockEnabledEnabled {
		return nil, err
	}
	return &inventory.Lock{Name: "S3 Object Lock"}, nil
}

func (c *client) deleteBucket(ctx context.Context, r inventory.Resource) error {
	name := new(handle(r))
	versions := s3.NewListObjectVersionsPaginator(c.s3, &s3.ListObjectVersionsInput{Bucket: name, ExpectedBucketOwner: &c.account})
	for versions.HasMorePages() {
		page, err := versions.NextPage(ctx)
		if err != nil {
			return err
		}
		doomed := &s3types.Delete{Quiet: new(true)}
		for _, version := range page.Versions {
			doomed.Objects = append(doomed.Objects, s3types.ObjectIdentifier{Key: version.Key, VersionId: version.VersionId})
		}
		for _, marker := range page.DeleteMarkers {
			doomed.Objects = append(doomed.Objects, s3types.ObjectIdentifier{Key: marker.Key, VersionId: marker.VersionId})
		}
		if len(doomed.Objects) == 0 {
			continue
		}
		reply, err := c.s3.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: name, Delete: doomed, ExpectedBucketOwner: &c.account})
		if err != nil {
			return err
		}
		if len(reply.Errors) > 0 {
			return &smithy.GenericAPIError{Code: text(reply.Errors[0].Code), Message: "emptying the bucket: " + text(reply.Errors[0].Message)}
		}
	}
	return errorOf(c.s3.DeleteBucket(ctx, &s3.DeleteBucketInput{Bucket: name, ExpectedBucketOwner: &c.account}))
}
