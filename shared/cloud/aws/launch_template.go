package aws

import (
	"context"
	"net/url"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/flotsam/flotsam/shared/cloud"
	"github.com/flotsam/flotsam/shared/inventory"
)

const kindTemplate = "launch-template"

func (c *client) launchTemplate() cloud.Kind {
	return declare(cloud.Kind{
		Name: kindTemplate, Free: true,
		Permissions: allow("ec2:DescribeLaunchTemplates ec2:DescribeLaunchTemplateVersions", "ec2:DeleteLaunchTemplate"),
		Delete: func(ctx context.Context, r inventory.Resource) error {
			return errorOf(c.ec2.DeleteLaunchTemplate(ctx, &ec2.DeleteLaunchTemplateInput{LaunchTemplateId: &r.ID}))
		},
		Command: c.command("ec2 delete-launch-template --launch-template-id"),
		Console: c.console("ec2", "LaunchTemplateDetails:launchTemplateId="),
	}, c.readTemplates)
}

func (c *client) readTemplates(ctx context.Context, id string) (found []inventory.Resource, err error) {
	index := map[string]int{}
	input := &ec2.DescribeLaunchTemplatesInput{LaunchTemplateIds: only(id), MaxResults: pageSize(id, 200), IncludeManagedResources: new(true)}
	err = pages(ctx, ec2.NewDescribeLaunchTemplatesPaginator(c.ec2, input), func(page *ec2.DescribeLaunchTemplatesOutput) {
		for _, template := range page.LaunchTemplates {
			r := c.ec2Resource(kindTemplate, "launch-template", template.LaunchTemplateId, template.Tags)
			r.Name, r.Created, r.Manual = text(template.LaunchTemplateName), aws.ToTime(template.CreateTime), isOperated(template.Operator)
			if len(r.Claims) == 0 {
				claimByName(&r, captured(rancherTemplate, r.Name))
			}
			index[r.ID] = len(found)
			found = append(found, r)
		}
	})
	if err != nil || len(found) == 0 || id != "" {
		return found, err
	}
	// With no template named, one listing gives these two versions of them all.
	versions := &ec2.DescribeLaunchTemplateVersionsInput{Versions: []string{"$Latest", "$Default"}, MaxResults: new(int32(200)), IncludeManagedResources: new(true)}
	err = pages(ctx, ec2.NewDescribeLaunchTemplateVersionsPaginator(c.ec2, versions), func(page *ec2.DescribeLaunchTemplateVersionsOutput) {
		for _, version := range page.LaunchTemplateVersions {
			if i, listed := index[text(version.LaunchTemplateId)]; listed && version.LaunchTemplateData != nil {
				addTemplateUses(&found[i], version.LaunchTemplateData)
			}
		}
	})
	return found, err
}

// addTemplateUses copies references alone: the user data beside them often holds secrets.
func addTemplateUses(r *inventory.Resource, data *ec2types.ResponseLaunchTemplateData) {
	add(&r.Uses, data.SecurityGroupIds...)
	add(&r.Uses, text(data.ImageId))
	for _, card := range data.NetworkInterfaces {
		add(&r.Uses, card.Groups...)
		add(&r.Uses, text(card.SubnetId), text(card.NetworkInterfaceId))
	}
	for _, disk := range data.BlockDeviceMappings {
		if disk.Ebs != nil {
			add(&r.Uses, text(disk.Ebs.SnapshotId))
		}
	}
	if profile := data.IamInstanceProfile; profile != nil {
		add(&r.Uses, text(profile.Arn))
		setFact(r, factProfile, text(profile.Name))
	}
	setFact(r, factKey, url.PathEscape(text(data.KeyName)))
}

// linkTemplates resolves what templates refer to by name.
func (l *linker) linkTemplates() {
	for fact, kind := range map[string]string{factProfile: kindProfile, factKey: kindKeyPair} {
		byName := map[string]*inventory.Resource{}
		for _, r := range l.byKind[kind] {
			byName[r.Name] = r
		}
		for _, template := range l.byKind[kindTemplate] {
			for _, escaped := range facts(template, fact) {
				if name, _ := url.PathUnescape(escaped); byName[name] != nil {
					add(&template.Uses, byName[name].ID)
				}
			}
			slices.Sort(template.Uses)
		}
	}
}
