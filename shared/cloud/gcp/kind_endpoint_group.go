package gcp

import (
	"google.golang.org/api/compute/v1"

	"github.com/flotsam/flotsam/shared/cloud"
	"github.com/flotsam/flotsam/shared/cloud/gcp/internal/marks"
	"github.com/flotsam/flotsam/shared/inventory"
)

func (c *client) endpointGroups() cloud.Kind {
	s := c.compute
	return declare(c, cloud.Kind{Name: "network-endpoint-group", Free: true}, api[compute.NetworkEndpointGroup]{
		gcloud:   "network-endpoint-groups",
		balancer: true,
		lists:    []lister[compute.NetworkEndpointGroup]{pages[compute.NetworkEndpointGroup](s.NetworkEndpointGroups.AggregatedList)},
		forms: map[level]form[compute.NetworkEndpointGroup]{
			global:   {"globalNetworkEndpointGroups", inProject(s.GlobalNetworkEndpointGroups.Get), inProject(s.GlobalNetworkEndpointGroups.Delete)},
			regional: {"regionNetworkEndpointGroups", inLocation(s.RegionNetworkEndpointGroups.Get), inLocation(s.RegionNetworkEndpointGroups.Delete)},
			zonal:    {"networkEndpointGroups", inLocation(s.NetworkEndpointGroups.Get), inLocation(s.NetworkEndpointGroups.Delete)},
		},
		describe: func(group *compute.NetworkEndpointGroup, r *inventory.Resource) {
			marks.EndpointGroup(r, group.Description)
			setSize(r, group.Size)
		},
	})
}
