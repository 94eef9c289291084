package gcp

import (
	"context"
	"fmt"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"
	"google.golang.org/api/compute/v1"

	"github.com/flotsam/flotsam/shared/cloud"
	"github.com/flotsam/flotsam/shared/cloud/gcp/internal/gapi"
	"github.com/flotsam/flotsam/shared/cloud/gcp/internal/marks"
	"github.com/flotsam/flotsam/shared/inventory"
)

// readMembers asks groups for their machines, which no listing shows. It spares the groups of living
// GKE clusters, and asks just one of a cluster's endpoint groups, since all point at the same nodes.
func (c *client) readMembers(ctx context.Context, l *linker) error {
	alive := map[string]bool{}
	for r := range l.all() {
		if l.livingOwner(r) != "" {
			for _, token := range r.Tokens {
				alive[token] = true
			}
		}
	}
	sets := map[string][]*inventory.Resource{}
	for r := range l.all("managed-instance-group", "instance-group", "network-endpoint-group") {
		empty := r.Kind != "managed-instance-group" && r.Facts[factSize] == ""
		if empty || !isMarked(r) || l.livingOwner(r) != "" || slices.ContainsFunc(r.Tokens, func(token string) bool { return alive[token] }) {
			continue
		}
		key := r.ID
		if r.Kind == "network-endpoint-group" && len(r.Tokens) > 0 {
			key = r.Tokens[len(r.Tokens)-1]
		}
		sets[key] = append(sets[key], r)
	}
	var group errgroup.Group
	group.SetLimit(concurrency)
	for _, set := range sets {
		group.Go(func() error {
			members, err := c.members(ctx, parseRef(set[0].ID))
			if err != nil && gapi.Classify(err) != cloud.Gone {
				return fmt.Errorf("the members of %s: %w", set[0].Name, gapi.Brief(err))
			}
			for _, r := range set {
				setFact(r, factMembers, idsOf(members...)...)
				if r.Kind != "managed-instance-group" && len(l.sample(fact(r, factMembers))) == 0 {
					r.Doubt = "it still has members, which are not machines of this project that Flotsam can see"
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (c *client) members(ctx context.Context, at ref) (urls []string, err error) {
	managed := func(instances []*compute.ManagedInstance) error {
		for _, member := range instances {
			urls = append(urls, member.Instance)
		}
		return nil
	}
	switch s := c.compute; {
	case at.collection == "instanceGroupManagers" && at.level == regional:
		err = s.RegionInstanceGroupManagers.ListManagedInstances(at.project, at.location, at.name).
			Pages(ctx, func(page *compute.RegionInstanceGroupManagersListInstancesResponse) error {
				return managed(page.ManagedInstances)
			})
	case at.collection == "instanceGroupManagers":
		err = s.InstanceGroupManagers.ListManagedInstances(at.project, at.location, at.name).
			Pages(ctx, func(page *compute.InstanceGroupManagersListManagedInstancesResponse) error {
				return managed(page.ManagedInstances)
			})
	case at.level != zonal:
	case at.collection == "instanceGroups":
		err = s.InstanceGroups.ListInstances(at.project, at.location, at.name, &compute.InstanceGroupsListInstancesRequest{InstanceState: "ALL"}).
			Pages(ctx, func(page *compute.InstanceGroupsListInstances) error {
				for _, member := range page.Items {
					urls = append(urls, member.Instance)
				}
				return nil
			})
	default:
		err = s.NetworkEndpointGroups.ListNetworkEndpoints(at.project, at.location, at.name, &compute.NetworkEndpointGroupsListEndpointsRequest{}).
			Pages(ctx, func(page *compute.NetworkEndpointGroupsListNetworkEndpoints) error {
				for _, item := range page.Items {
					if endpoint := item.NetworkEndpoint; endpoint != nil && endpoint.Instance != "" {
						urls = append(urls, "projects/"+at.project+"/zones/"+at.location+"/instances/"+path.Base(endpoint.Instance))
					}
				}
				return nil
			})
	}
	return urls, err
}

// linkMembers ties pools, groups and routes to the machines behind them.
func (l *linker) linkMembers() {
	for r := range l.all() {
		members := fact(r, factMembers)
		if len(members) == 0 {
			continue
		}
		existing := l.sample(members)
		r.NeededBy = append(r.NeededBy, existing...)
		switch {
		case r.Kind == "managed-instance-group":
			// It takes its machines along, and would replace any that went before it.
			r.Uses = append(r.Uses, existing...)
		case r.Signature == "":
		case len(existing) > 0:
			r.Leads = existing
		case r.Kind == "target-pool":
			r.Leads = formerTags(members)
		}
		// The lists of a large cluster's pools would make up most of a saved inventory.
		delete(r.Facts, factMembers)
	}
}

// formerTags gives the node tags of machines that are gone, if every name shows one.
func formerTags(machines []string) []string {
	var tokens []string
	for _, id := range machines {
		tag := marks.MachineTag(parseRef(id).name)
		if tag == "" {
			return nil
		}
		tokens = append(tokens, marks.TagToken(tag))
	}
	return idsOf(tokens...)
}

// linkBalancers makes a balancer stand or fall as one. While a machine behind it stays, so does each
// part before that machine; and a part whose name was cut short is known by what it points at.
func (l *linker) linkBalancers() {
	serving := map[string]bool{}
	for r := range l.all("target-pool", "instance-group", "network-endpoint-group", "managed-instance-group") {
		serving[r.ID] = len(r.NeededBy) > 0
	}
	layers := [][]string{
		{"backend-service"}, {"url-map"}, {"target-http-proxy", "target-https-proxy", "target-tcp-proxy", "target-ssl-proxy"},
		{"forwarding-rule"}, {"service-attachment"},
	}
	for _, layer := range layers {
		for r := range l.all(layer...) {
			serving[r.ID] = false
			for _, id := range r.Uses {
				serves, behind := serving[id]
				if serves {
					serving[r.ID], r.NeededBy = true, append(r.NeededBy, id)
				}
				if behind && r.Signature != "" && len(r.Tokens) == 0 {
					r.Leads = append(r.Leads, id)
				}
			}
		}
	}
}
