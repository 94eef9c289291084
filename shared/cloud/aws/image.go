package aws

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/flotsam/flotsam/shared/cloud"
	"github.com/flotsam/flotsam/shared/inventory"
)

const kindImage = "image"

func (c *client) image() cloud.Kind {
	return declare(cloud.Kind{
		// An image's cost is that of its snapshots.
		Name: kindImage, Class: inventory.Data, Free: true,
		Permissions: allow("ec2:DescribeImages", "ec2:DeregisterImage"),
		Delete: func(ctx context.Context, r inventory.Resource) error {
			return errorOf(c.ec2.DeregisterImage(ctx, &ec2.DeregisterImageInput{ImageId: &r.ID}))
		},
		Command: c.command("ec2 deregister-image --image-id"),
		Console: c.console("ec2", "ImageDetails:imageId="),
	}, c.readImages)
}

func (c *client) readImages(ctx context.Context, id string) (found []inventory.Resource, err error) {
	input := &ec2.DescribeImagesInput{Owners: []string{"self"}, ImageIds: only(id), MaxResults: pageSize(id, 1000), IncludeDisabled: new(true)}
	err = pages(ctx, ec2.NewDescribeImagesPaginator(c.ec2, input), func(page *ec2.DescribeImagesOutput) {
		for _, image := range page.Images {
			if image.State == ec2types.ImageStateDeregistered {
				continue
			}
			r := c.ec2Resource(kindImage, "image", image.ImageId, image.Tags)
			r.Name, r.Noun, r.Backup = text(image.Name), "AMI", backupTool(text(image.Description))
			r.Created, _ = time.Parse(time.RFC3339, text(image.CreationDate))
			for _, disk := range image.BlockDeviceMappings {
				if disk.Ebs != nil {
					add(&r.Uses, text(disk.Ebs.SnapshotId))
				}
			}
			if aws.ToBool(image.Public) {
				r.Doubt = "it is public, so anyone may be launching it"
			}
			if protection := text(image.DeregistrationProtection); protection != "" && protection != "disabled" {
				r.Lock = &inventory.Lock{Name: "deregistration protection", Lift: c.cli("ec2", "disable-image-deregistration-protection", "--image-id", r.ID)}
			}
			found = append(found, r)
		}
	})
	return found, err
}
