package openstack

import (
	"context"
	"errors"
	"net/http"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/flotsam/flotsam/shared/cloud"
	"github.com/flotsam/flotsam/shared/inventory"
)

type trunk struct {
	common
	Parent   string `json:"port_id"`
	Subports []struct {
		Port string `json:"port_id"`
	} `json:"sub_ports"`
}

var trunks = collection[trunk]{service: neutron, path: "trunks", one: "trunk", many: "trunks"}

func (c *client) trunkKind() cloud.Kind {
	return declare(c, declaration[trunk]{
		Kind: cloud.Kind{
			Name: kindTrunk, Free: true, Command: command("network trunk delete"),
			Permissions: cloud.Permissions{Read: []string{"get_trunk", "get_port"}, Delete: []string{"delete_trunk"}},
		},
		from: trunks,
		all: func(ctx context.Context) ([]trunk, error) {
			found, err := trunks.own(ctx, c)
			if len(found) == 0 && gophercloud.ResponseCodeIs(err, http.StatusNotFound) {
				return nil, faulted{errors.New("this Neutron has no trunk extension"), cloud.Absent}
			}
			return found, err
		},
		describe: func(t trunk) []inventory.Resource {
			r := t.resource(kindTrunk)
			r.Uses, r.Facts[factPort] = set(t.Parent), t.Parent
			for _, subport := range t.Subports {
				add(&r.Uses, subport.Port)
			}
			return only(r)
		},
		users: func(ctx context.Context, t trunk, _ inventory.Resource) ([]string, error) {
			parent, err := ports.get(ctx, c, t.Parent)
			return set(parent.Device), err
		},
	})
}
