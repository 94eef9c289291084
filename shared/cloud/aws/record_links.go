package aws

import (
	"regexp"
	"slices"
	"strings"

	dnstypes "github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/flotsam/flotsam/internal/clusterid"
	"github.com/flotsam/flotsam/shared/inventory"
)

const takeover = "once its target is gone, whoever is next given that name or address can take this name over"

var (
	kopsPublicName   = regexp.MustCompile(`^(?:api|bastion)\.(.+)$`)
	kopsInternalName = regexp.MustCompile(`^(?:api|kops-controller|etcd-[\w-]+)\.internal\.(.+)$`)
	openShiftName    = regexp.MustCompile(`^(?:api|api-int|\*\.apps)\.([^.]+)\..+$`)
	balancerHost     = regexp.MustCompile(`\.(?:([a-z0-9-]+)\.elb|elb\.([a-z0-9-]+))\.amazonaws\.com(?:\.cn)?$`)
)

// dns holds what records can point at or be named after.
type dns struct {
	*linker
	targets map[string]*inventory.Resource
	// ownerships are ExternalDNS's TXT records, by zone and name.
	ownerships map[[2]string]*inventory.Resource
	// marked holds the clusters that some tag names, and byBase the OpenShift ones by their name.
	marked      map[string]bool
	byBase      map[string][]string
	publicZones map[string][]*inventory.Resource
}

// linkRecords finds the records in others' zones that concern a cluster, and drops the rest.
func (l *linker) linkRecords() {
	d := l.indexDNS()
	var foreign []*inventory.Resource
	for _, record := range l.byKind[kindRecord] {
		for _, name := range facts(record, factTargets) {
			if target := d.targets[name]; target != nil {
				add(&record.NeededBy, target.ID)
			}
		}
		zone := l.byID[record.Within]
		if zone != nil && len(owners(zone, l.query)) > 0 && !slices.ContainsFunc(zone.Claims, isShared) {
			d.linkDelegation(record)
			continue
		}
		foreign = append(foreign, record)
		if !d.linkDelegation(record) {
			d.linkForeign(record)
		}
	}
	for _, record := range foreign {
		l.dropped[record.ID] = record.Signature == "" && record.Warning == "" && len(record.Claims) == 0
	}
}

func isShared(claim inventory.Claim) bool { return claim.Relation == inventory.Shared }

func (l *linker) indexDNS() *dns {
	d := &dns{
		linker: l, targets: map[string]*inventory.Resource{}, ownerships: map[[2]string]*inventory.Resource{},
		marked: map[string]bool{}, byBase: map[string][]string{}, publicZones: map[string][]*inventory.Resource{},
	}
	for _, r := range l.all {
		if name := r.Facts[factDNSName]; name != "" {
			d.targets[name] = r
		}
		if r.Facts[factDNSOwner] != "" {
			d.ownerships[[2]string{r.Within, r.Name}] = r
		}
		if domain := r.Facts[factPublicDomain]; domain != "" && len(owners(r, l.query)) > 0 {
			d.publicZones[domain] = append(d.publicZones[domain], r)
		}
		for _, claim := range r.Claims {
			if id := claim.Cluster; claim.Relation == inventory.Owned && !d.marked[id] {
				if d.marked[id] = true; clusterid.IsOpenShift(id) {
					base := id[:strings.LastIndex(id, "-")]
					d.byBase[base] = append(d.byBase[base], id)
				}
			}
		}
	}
	return d
}

// linkDelegation holds a cluster's public zone until the record that delegates to it has gone.
func (d *dns) linkDelegation(record *inventory.Resource) bool {
	zones := d.publicZones[record.Name]
	if record.Facts[factType] != string(dnstypes.RRTypeNs) || len(zones) == 0 {
		return false
	}
	for _, zone := range zones {
		add(&record.Uses, zone.ID)
		add(&record.Leads, zone.ID)
	}
	record.Signature, record.Warning = "it delegates to a cluster's zone", takeover
	record.Doubt = "nothing shows that the cluster wrote this delegation"
	return true
}

func (d *dns) linkForeign(record *inventory.Resource) {
	names := facts(record, factTargets)
	var clusters []string
	for _, id := range record.NeededBy {
		add(&clusters, owners(d.byID[id], d.query)...)
	}
	ownerships := d.ownershipsOf(record)
	installed := d.installersOf(record)
	switch {
	case len(clusters) > 0:
		record.Leads, record.Warning = slices.Clone(record.NeededBy), takeover
		switch {
		case len(ownerships) > 0:
			record.Signature = "ExternalDNS's ownership record"
		case slices.ContainsFunc(installed, func(id string) bool { return slices.Contains(clusters, id) }):
			record.Signature = "the installer's name"
		default:
			record.Signature, record.Doubt = "it points at what a cluster made", "nothing shows that the cluster wrote this record"
		}
		if len(names) > len(record.NeededBy) {
			record.Doubt = "it points at other things too"
		}
	case len(record.NeededBy) > 0:
		return
	case len(names) == 1 && captured(balancerHost, names[0]) == d.region:
		d.linkDangling(record, ownerships, installed)
	case len(names) > 0 && d.marked[captured(kopsInternalName, record.Name)]:
		claimByName(record, captured(kopsInternalName, record.Name))
	default:
		return
	}
	for _, ownership := range ownerships {
		ownership.Signature = "ExternalDNS's ownership record"
		add(&ownership.Leads, record.ID)
		add(&record.Needs, ownership.ID)
	}
}

// linkDangling handles a record whose balancer this account does not have. Another account may.
func (d *dns) linkDangling(record *inventory.Resource, ownerships []*inventory.Resource, candidates []string) {
	record.Warning = "it points at a balancer that this account does not have; if that is gone, the name is open to takeover"
	if len(ownerships) > 0 {
		record.Signature = "ExternalDNS's ownership record"
		if owner := ownerships[0].Facts[factDNSOwner]; d.marked[owner] && owner != "default" {
			add(&candidates, owner)
		}
	}
	for _, id := range candidates {
		claimByName(record, id)
	}
	record.Doubt = "its balancer may be a successor's, in another account"
}

func (d *dns) ownershipsOf(record *inventory.Resource) (found []*inventory.Resource) {
	// ExternalDNS counts an alias as a CNAME in some releases.
	for _, prefix := range slices.Compact([]string{"", strings.ToLower(record.Facts[factType]) + "-", "cname-"}) {
		if ownership := d.ownerships[[2]string{record.Within, prefix + record.Name}]; ownership != nil && ownership != record {
			found = append(found, ownership)
		}
	}
	return found
}

// installersOf lists the marked clusters whose installer would give a record this name.
func (d *dns) installersOf(record *inventory.Resource) (ids []string) {
	for _, pattern := range []*regexp.Regexp{kopsPublicName, kopsInternalName} {
		if id := captured(pattern, record.Name); d.marked[id] {
			add(&ids, id)
		}
	}
	// An infrastructure ID starts with the cluster's name, cut to 21 characters.
	name := captured(openShiftName, record.Name)
	return append(ids, d.byBase[strings.TrimRight(name[:min(len(name), 21)], "-")]...)
}
