package openstack

import (
	"github.com/flotsam/flotsam/shared/cloud"
	"github.com/flotsam/flotsam/shared/inventory"
)

type share struct {
	common
	Size     float64 `json:"size"`
	Zone     string  `json:"availability_zone"`
	Network  string  `json:"share_network_id"`
	Snapshot string  `json:"snapshot_id"`
	Public   bool    `json:"is_public"`
}

var shares = collection[share]{service: manila, path: "shares", one: "share", many: "shares", detail: true, byOffset: true}

func (c *client) shareKind() cloud.Kind {
	return declare(c, declaration[share]{
		Kind: cloud.Kind{
			Name: kindShare, Class: inventory.Data, Command: command("share delete --wait"),
			Permissions: cloud.Permissions{Read: []string{"share:get_all", "share:get"}, Delete: []string{"share:delete"}},
		},
		from: shares,
		describe: func(s share) []inventory.Resource {
			// A listing may hold other projects' public shares.
			if s.owner() != "" && c.foreign(s.common) {
				return nil
			}
			r := s.resource(kindShare)
			r.Location, r.Uses, r.Charges = s.Zone, set(s.Network, s.Snapshot), charge("share", s.Size)
			if s.Public {
				r.Doubt = "it is public, so other projects may mount it"
			}
			return only(r)
		},
	})
}
