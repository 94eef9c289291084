package openstack

import (
	"github.com/flotsam/flotsam/shared/cloud"
	"github.com/flotsam/flotsam/shared/inventory"
)

type floatingIP struct {
	common
	Address string `json:"floating_ip_address"`
	Network string `json:"floating_network_id"`
	Port    string `json:"port_id"`
	Inner   string `json:"fixed_ip_address"`
	Router  string `json:"router_id"`
	// Forwardings put an address to use although it has no port.
	Forwardings []struct {
		Port string `json:"internal_port_id"`
	} `json:"port_forwardings"`
}

var floatingIPs = collection[floatingIP]{service: neutron, path: "floatingips", one: "floatingip", many: "floatingips"}

func (c *client) floatingIPKind() cloud.Kind {
	return declare(c, declaration[floatingIP]{
		Kind: cloud.Kind{
			Name: kindFloatingIP, Class: inventory.Address, Command: command("floating ip delete"),
			Permissions: cloud.Permissions{Read: []string{"get_floatingip"}, Delete: []string{"delete_floatingip"}},
		},
		from: floatingIPs,
		describe: func(ip floatingIP) []inventory.Resource {
			if ip.Port == "" {
				return only(ip.address())
			}
			return []inventory.Resource{ip.address(), ip.association()}
		},
	})
}

func (ip floatingIP) address() inventory.Resource {
	r := ip.resource(kindFloatingIP)
	r.Name, r.Aliases, r.Charges = ip.Address, set(ip.Address), charge("floating-ip", 1)
	r.Uses, r.UsedBy = set(ip.Network), set(ip.Port)
	// Neutron drops a forwarding with its port, and does not refuse.
	for _, forwarding := range ip.Forwardings {
		add(&r.Needs, forwarding.Port)
	}
	if len(ip.Forwardings) > 0 {
		r.Doubt = "someone has set up port forwarding on it, which no cluster's controller does"
		r.Facts[factIdentity] += "\nforwards"
	}
	return r
}
