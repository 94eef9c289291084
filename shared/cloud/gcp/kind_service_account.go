package gcp

import (
	"context"
	"strings"

	"google.golang.org/api/iam/v1"

	"github.com/flotsam/flotsam/internal/shell"
	"github.com/flotsam/flotsam/shared/cloud"
	"github.com/flotsam/flotsam/shared/cloud/gcp/internal/gapi"
	"github.com/flotsam/flotsam/shared/inventory"
)

// serviceAccounts have their email address as their ID, because machines and firewall rules name them so.
func (c *client) serviceAccounts() cloud.Kind {
	accounts := "projects/" + c.project + "/serviceAccounts/"
	return cloud.Kind{
		Name: "service-account", Free: true, Independent: true, AlwaysReread: true,
		Permissions: cloud.Permissions{
			Read:   []string{"iam.serviceAccounts.get", "iam.serviceAccounts.list"},
			Delete: []string{"iam.serviceAccounts.delete"},
		},
		List: func(ctx context.Context, _ cloud.Query) (found []inventory.Resource, err error) {
			err = c.iam.Projects.ServiceAccounts.List("projects/"+c.project).PageSize(100).Pages(ctx, func(page *iam.ListServiceAccountsResponse) error {
				for _, account := range page.Accounts {
					found = append(found, describeServiceAccount(account))
				}
				return nil
			})
			return found, c.failure(err)
		},
		Reread: func(ctx context.Context, r inventory.Resource) (inventory.Resource, error) {
			account, err := c.iam.Projects.ServiceAccounts.Get(accounts + r.ID).Context(ctx).Do()
			if err != nil {
				return r, gapi.Brief(err)
			}
			return describeServiceAccount(account), nil
		},
		Delete: func(ctx context.Context, r inventory.Resource) error {
			_, err := c.iam.Projects.ServiceAccounts.Delete(accounts + r.UID).Context(ctx).Do()
			return gapi.Brief(err)
		},
		Command: func(r inventory.Resource) string {
			return shell.Join("gcloud", "iam", "service-accounts", "delete", r.ID, "--project", c.project)
		},
	}
}

// describeServiceAccount reads the display name, in which installers put the whole cluster ID:
// the account's own name stops at 30 characters.
func describeServiceAccount(account *iam.ServiceAccount) inventory.Resource {
	r := inventory.Resource{ID: account.Email, Kind: "service-account", Name: account.DisplayName, UID: account.UniqueId, Aliases: []string{account.Name}}
	mark(&r, account.Description)
	if r.Name == "" {
		r.Name, _, _ = strings.Cut(account.Email, "@")
	}
	return r
}
