package azure

import (
	"time"

	"github.com/flotsam/flotsam/shared/cloud"
	"github.com/flotsam/flotsam/shared/inventory"
)

const storageType = "Microsoft.Storage/storageAccounts"

type storageProperties struct {
	PrivateEndpointConnections []endpointConnection
}

func (c *client) storageAccounts() kind {
	return declare(c, spec[storageProperties]{
		Kind: cloud.Kind{
			Name: "storage-account", Class: inventory.Data, Command: az("storage", "account", "delete", "--yes"),
		},
		armType: storageType, version: "2023-05-01",
		describe: func(r *inventory.Resource, _ *document, _ *storageProperties) {
			r.UID = r.Created.Format(time.RFC3339Nano)
			if tag(r, "k8s-azure-created-by") == "azure" {
				r.Signature = "the file CSI driver made it"
				r.Doubt = "the file CSI driver reuses accounts, so it may hold other clusters' shares"
			}
		},
		children: func(r *inventory.Resource, p *storageProperties) ([]inventory.Resource, error) {
			return connectionsTo(r, p.PrivateEndpointConnections), nil
		},
	})
}
