package openstack

import (
	"context"
	"net/url"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/flotsam/flotsam/shared/cloud"
	"github.com/flotsam/flotsam/shared/inventory"
)

const (
	// factMembers lists a pool's members, each as "subnet/address". The subnet may be empty.
	factMembers = "members"
	// factHealthy lists those of them that pass a health check.
	factHealthy = "healthy"
)

type pool struct {
	balancerPart
	Members []reference `json:"members"`
	Monitor string      `json:"healthmonitor_id"`
	members []member
}

type member struct {
	common
	Address string `json:"address"`
	Subnet  string `json:"subnet_id"`
	Health  string `json:"operating_status"`
}

var pools = collection[pool]{service: octavia, path: "lbaas/pools", one: "pool", many: "pools"}

func (c *client) poolKind() cloud.Kind {
	return declare(c, declaration[pool]{
		Kind: cloud.Kind{
			Name: kindPool, Free: true, Command: command("loadbalancer pool delete --wait"),
			Permissions: cloud.Permissions{Read: []string{
				"os_load-balancer_api:pool:get_all", "os_load-balancer_api:pool:get_one", "os_load-balancer_api:member:get_all",
			}},
		},
		from: pools, all: c.poolsWithMembers, describe: describePool,
	})
}

func describePool(p pool) []inventory.Resource {
	r := p.part(kindPool)
	var members, healthy []string
	for _, m := range p.members {
		add(&r.Uses, m.Subnet)
		members = append(members, m.Subnet+"/"+m.Address)
		// With no monitor, some providers call every member online.
		if p.Monitor != "" && m.Health == "ONLINE" {
			healthy = append(healthy, m.Subnet+"/"+m.Address)
		}
	}
	r.Facts = map[string]string{factMembers: strings.Join(set(members...), " "), factHealthy: strings.Join(set(healthy...), " ")}
	return only(r)
}

func (c *client) poolsWithMembers(ctx context.Context) ([]pool, error) {
	found, err := pools.own(ctx, c)
	if err != nil {
		return found, err
	}
	var group errgroup.Group
	group.SetLimit(8)
	for i, p := range found {
		if len(p.Members) == 0 {
			continue
		}
		group.Go(func() (err error) {
			members := collection[member]{service: octavia, path: "lbaas/pools/" + url.PathEscape(p.ID) + "/members", many: "members"}
			if found[i].members, err = members.list(ctx, c, nil); err == nil {
				return nil
			}
			// For the members of a pool that has just gone, Octavia's 404 is as bare as a proxy's.
			if _, poolErr := pools.get(ctx, c, p.ID); classify(poolErr) == cloud.Gone {
				return nil
			}
			return err
		})
	}
	return found, group.Wait()
}
