package openstack

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"

	"github.com/flotsam/flotsam/internal/shell"
	"github.com/flotsam/flotsam/shared/cloud"
	"github.com/flotsam/flotsam/shared/inventory"
)

// index finds the resources of one inventory, to be changed in place.
type index struct {
	byID   map[string]*inventory.Resource
	byKind map[string][]*inventory.Resource
}

func indexOf(resources []inventory.Resource) index {
	x := index{byID: map[string]*inventory.Resource{}, byKind: map[string][]*inventory.Resource{}}
	for i := range resources {
		r := &resources[i]
		x.byID[r.ID] = r
		x.byKind[r.Kind] = append(x.byKind[r.Kind], r)
	}
	return x
}

func (x index) find(kind, id string) *inventory.Resource {
	if r := x.byID[id]; r != nil && r.Kind == kind {
		return r
	}
	return nil
}

// holder is the resource whose verdict r shares.
func (x index) holder(r *inventory.Resource) *inventory.Resource {
	if parent := x.byID[r.PartOf]; parent != nil {
		return parent
	}
	return r
}

func (c *client) link(ctx context.Context, q cloud.Query, inv *inventory.Inventory) error {
	missed, err := c.missedServers(ctx, indexOf(inv.Resources))
	inv.Resources = append(inv.Resources, missed...)
	x := indexOf(inv.Resources)
	x.linkBalancerPorts()
	x.linkServers()
	x.linkMembers()
	x.markNodes(q.Cluster)
	x.linkRouters()
	ordinary := x.linkFloatingIPs()
	inv.Resources = slices.DeleteFunc(inv.Resources, func(r inventory.Resource) bool { return ordinary[r.ID] })
	inv.Nicknames = append(inv.Nicknames, magnumNicknames(inv.Clusters)...)
	return err
}

func makePart(part, parent *inventory.Resource) {
	part.PartOf, part.UsedBy, part.Manual = parent.ID, nil, false
	parent.Uses = slices.DeleteFunc(parent.Uses, func(id string) bool { return id == part.ID })
}

// linkBalancerPorts finds the ports that go with a balancer: the address that Octavia made for it,
// and those of its amphorae, which are machines in the operator's project.
func (x index) linkBalancerPorts() {
	byAddress, byAmphora := map[string]*inventory.Resource{}, map[string]*inventory.Resource{}
	for _, lb := range x.byKind[kindLoadBalancer] {
		byAddress[lb.Network+"/"+lb.Facts[factVIPAddress]] = lb
		if p := x.find(kindPort, lb.Facts[factVIPPort]); p != nil && (p.Name == "octavia-lb-"+lb.ID || p.Name == "ovn-lb-vip-"+lb.ID) {
			makePart(p, lb)
		}
	}
	for _, p := range x.byKind[kindPort] {
		if !p.Manual || !strings.HasPrefix(p.Name, "octavia-lb-vrrp-") || p.Facts[factDevice] == "" {
			continue
		}
		for address := range strings.FieldsSeq(p.Facts[factAlsoAnswers]) {
			if lb := byAddress[p.Network+"/"+address]; lb != nil {
				byAmphora[p.Facts[factDevice]] = lb
			}
		}
	}
	for _, p := range x.byKind[kindPort] {
		if lb := byAmphora[p.Facts[factDevice]]; lb != nil && p.Manual {
			p.Noun = "amphora's port"
			makePart(p, lb)
		}
	}
}

func (x index) linkServers() {
	trunked := map[string]bool{}
	for _, t := range x.byKind[kindTrunk] {
		trunked[t.Facts[factPort]] = true
		if parent := x.find(kindPort, t.Facts[factPort]); parent != nil {
			add(&t.UsedBy, parent.Facts[factDevice])
		}
	}
	for _, p := range x.byKind[kindPort] {
		// Nova gives the ports that it makes no name, and deletes them with the server.
		if s := x.find(kindServer, p.Facts[factDevice]); s != nil && p.Facts[factIdentity] == "" && !p.Manual && !trunked[p.ID] {
			makePart(p, s)
		}
	}
	for _, s := range x.byKind[kindServer] {
		for id := range strings.FieldsSeq(s.Facts[factTakesAlong]) {
			switch v := x.find(kindVolume, id); {
			case v == nil:
				s.Doubt = "deleting it would take along volume " + id + ", which was not listed"
			case v.Facts[factBootable] == "true" && v.Object == nil && len(v.UsedBy) <= 1:
				makePart(v, s)
			default:
				add(&v.Needs, s.ID)
			}
		}
	}
}

// linkMembers keeps a balancer for as long as a machine that it sends traffic to stays.
func (x index) linkMembers() {
	devices := map[string][]string{}
	for _, p := range x.byKind[kindPort] {
		for address := range strings.FieldsSeq(p.Facts[factAddresses]) {
			if device := p.Facts[factDevice]; device != "" {
				_, bare, _ := strings.Cut(address, "/")
				devices[address] = append(devices[address], device)
				devices["/"+bare] = append(devices["/"+bare], device)
			}
		}
	}
	for _, p := range x.byKind[kindPool] {
		if lb := x.byID[p.PartOf]; lb != nil {
			healthy := strings.Fields(p.Facts[factHealthy])
			for member := range strings.FieldsSeq(p.Facts[factMembers]) {
				subnet, bare, _ := strings.Cut(member, "/")
				found := devices[member]
				// A member's subnet is only the way to it: the machine may be behind a router.
				if address, _ := netip.ParseAddr(bare); len(found) == 0 && !x.inSubnet(subnet, address) {
					found = devices["/"+bare]
				}
				add(&lb.NeededBy, found...)
				if len(found) == 0 && slices.Contains(healthy, member) {
					lb.Doubt = "its member " + bare + " is no server of this project, and passes its health check"
				}
			}
		}
	}
}

func (x index) linkRouters() {
	inRouter := map[string][]*inventory.Resource{}
	for _, entry := range x.byKind[kindRouterInterface] {
		inRouter[entry.Within] = append(inRouter[entry.Within], entry)
		if rt := x.find(kindRouter, entry.Within); rt != nil {
			rt.Facts[factInterfaces] = strings.TrimSpace(rt.Facts[factInterfaces] + " " + entry.ID)
		}
	}
	for _, rt := range x.byKind[kindRouter] {
		// By hand, too, a router must be emptied first.
		var steps []string
		if rt.Facts[factRoutes] != "" {
			steps = append(steps, shell.Join("openstack", "router", "set", "--no-route", rt.ID))
		}
		for _, entry := range inRouter[rt.ID] {
			steps = append(steps, removeInterfaceCommand(*entry))
		}
		rt.Command = strings.Join(append(steps, command("router delete")(*rt)), "; ")
	}
	for _, r := range x.byKind[kindRoute] {
		hop, _ := netip.ParseAddr(r.Facts[factNextHop])
		for _, entry := range inRouter[r.Within] {
			for _, id := range entry.Uses {
				if x.inSubnet(id, hop) {
					add(&r.Uses, entry.ID, id)
					add(&r.NeededBy, id)
				}
			}
		}
	}
}

func (x index) inSubnet(id string, address netip.Addr) bool {
	s := x.find(kindSubnet, id)
	if s == nil {
		return false
	}
	prefix, err := netip.ParsePrefix(s.Facts[factCIDR])
	return err == nil && prefix.Contains(address)
}

// linkFloatingIPs returns the associations of a cluster's address with its own port. They need
// no entry: a held address must not keep its balancer alive, and it survives being detached.
func (x index) linkFloatingIPs() map[string]bool {
	// interfaces maps a router and a subnet to the interfaces that join them.
	interfaces := map[[2]string][]string{}
	for _, entry := range x.byKind[kindRouterInterface] {
		for _, id := range entry.NeededBy {
			key := [2]string{entry.Within, id}
			interfaces[key] = append(interfaces[key], entry.ID)
		}
	}
	ordinary := map[string]bool{}
	for _, association := range x.byKind[kindAssociation] {
		address, p := x.byID[association.Within], x.find(kindPort, association.Facts[factPort])
		if address == nil || p == nil {
			continue
		}
		// Neutron will not remove an interface through which an address is reached.
		for _, id := range slices.Clone(p.Uses) {
			add(&p.Uses, interfaces[[2]string{association.Facts[factRouter], id}]...)
		}
		if holder := x.holder(p); sameMaker(address, holder) {
			ordinary[association.ID] = true
			if len(address.Claims) == 0 {
				address.Leads, address.Doubt = []string{holder.ID}, cmp.Or(address.Doubt, holder.Doubt)
			}
		}
	}
	return ordinary
}
