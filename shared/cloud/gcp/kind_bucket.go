package gcp

import (
	"context"
	"net/url"
	"strings"

	"golang.org/x/sync/errgroup"
	"google.golang.org/api/storage/v1"

	"github.com/flotsam/flotsam/internal/shell"
	"github.com/flotsam/flotsam/shared/cloud"
	"github.com/flotsam/flotsam/shared/cloud/gcp/internal/gapi"
	"github.com/flotsam/flotsam/shared/inventory"
)

func (c *client) buckets() cloud.Kind {
	return cloud.Kind{
		Name: "bucket", Class: inventory.Data, Independent: true, AlwaysReread: true,
		Permissions: cloud.Permissions{
			Read:   []string{"storage.buckets.get", "storage.buckets.list"},
			Delete: []string{"storage.buckets.delete", "storage.objects.delete", "storage.objects.list"},
		},
		List: func(ctx context.Context, _ cloud.Query) (found []inventory.Resource, err error) {
			err = c.storage.Buckets.List(c.project).Pages(ctx, func(page *storage.Buckets) error {
				for _, bucket := range page.Items {
					found = append(found, describeBucket(bucket))
				}
				return nil
			})
			return found, c.failure(err)
		},
		Reread: func(ctx context.Context, r inventory.Resource) (inventory.Resource, error) {
			bucket, err := c.storage.Buckets.Get(r.Name).Context(ctx).Do()
			if err != nil {
				return r, gapi.Brief(err)
			}
			return describeBucket(bucket), nil
		},
		Delete:  func(ctx context.Context, r inventory.Resource) error { return gapi.Brief(c.deleteBucket(ctx, r.Name)) },
		Command: func(r inventory.Resource) string { return shell.Join("gcloud", "storage", "rm", "--recursive", r.ID) },
		Console: func(r inventory.Resource) string {
			return consolePage("storage/browser/"+url.PathEscape(r.Name), c.project)
		},
	}
}

func describeBucket(bucket *storage.Bucket) inventory.Resource {
	r := inventory.Resource{
		ID: "gs://" + bucket.Name, Kind: "bucket", Name: bucket.Name, UID: bucket.TimeCreated,
		Location: strings.ToLower(bucket.Location), Created: timeOf(bucket.TimeCreated), Tags: bucket.Labels,
	}
	mark(&r, "")
	update := shell.Join("gcloud", "storage", "buckets", "update", r.ID)
	if bucket.RetentionPolicy != nil {
		r.Lock = &inventory.Lock{Name: "retention policy", Lift: update + " --clear-retention-period"}
	} else if bucket.DefaultEventBasedHold {
		r.Lock = &inventory.Lock{Name: "event-based hold", Lift: update + " --no-default-event-based-hold"}
	}
	return r
}

// deleteBucket first removes every version of every object, as Cloud Storage demands.
func (c *client) deleteBucket(ctx context.Context, name string) error {
	err := c.storage.Objects.List(name).Versions(true).Fields("nextPageToken,items(name,generation)").Pages(ctx, func(page *storage.Objects) error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(concurrency)
		for _, object := range page.Items {
			group.Go(func() error {
				if err := c.storage.Objects.Delete(name, object.Name).Generation(object.Generation).Context(ctx).Do(); gapi.Classify(err) != cloud.Gone {
					return err
				}
				return nil
			})
		}
		return group.Wait()
	})
	if err != nil {
		return err
	}
	return c.storage.Buckets.Delete(name).Context(ctx).Do()
}
