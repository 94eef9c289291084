package aws

import (
	"context"
	"path"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/flotsam/flotsam/shared/cloud"
	"github.com/flotsam/flotsam/shared/inventory"
)

const kindQueue = "queue"

func (c *client) queue() cloud.Kind {
	return declare(cloud.Kind{
		Name: kindQueue, Free: true, Independent: true, AlwaysReread: true,
		Permissions: allow("sqs:ListQueues sqs:ListQueueTags sqs:GetQueueAttributes", "sqs:DeleteQueue"),
		Delete: func(ctx context.Context, r inventory.Resource) error {
			return errorOf(c.sqs.DeleteQueue(ctx, &sqs.DeleteQueueInput{QueueUrl: new(handle(r))}))
		},
		Command: c.command("sqs delete-queue --queue-url"),
		Console: c.console("sqs/v3", "/queues/"),
	}, c.readQueues)
}

func (c *client) readQueues(ctx context.Context, address string) ([]inventory.Resource, error) {
	addresses := only(address)
	if address == "" {
		// Without a page size, SQS stops at 1,000 queues and gives no token.
		input := &sqs.ListQueuesInput{MaxResults: new(int32(1000))}
		err := pages(ctx, sqs.NewListQueuesPaginator(c.sqs, input), func(page *sqs.ListQueuesOutput) {
			addresses = append(addresses, page.QueueUrls...)
		})
		if err != nil {
			return nil, err
		}
	}
	return gather(addresses, func(address string) ([]inventory.Resource, error) {
		tagged, err := c.sqs.ListQueueTags(ctx, &sqs.ListQueueTagsInput{QueueUrl: &address})
		if err != nil {
			return nil, err
		}
		r := newResource(kindQueue, c.arn("sqs", path.Base(address)), tagged.Tags)
		r.Name, r.Noun, r.Aliases = path.Base(address), "SQS queue", []string{address}
		setFact(&r, factHandle, address)
		if len(r.Tags) == 0 {
			return one(r), nil
		}
		const created = sqstypes.QueueAttributeNameCreatedTimestamp
		reply, err := c.sqs.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: &address, AttributeNames: []sqstypes.QueueAttributeName{created}})
		if err != nil {
			return nil, err
		}
		r.UID = reply.Attributes[string(created)]
		if seconds, err := strconv.ParseFloat(r.UID, 64); err == nil {
			r.Created = time.Unix(int64(seconds), 0).UTC()
		}
		return one(r), nil
	})
}
