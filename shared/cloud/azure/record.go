package azure

import (
	"context"
	"slices"
	"strings"

	"github.com/flotsam/flotsam/shared/cloud"
	"github.com/flotsam/flotsam/shared/cloud/azure/internal/armid"
	"github.com/flotsam/flotsam/shared/inventory"
)

const (
	recordKind        = "dns-record"
	privateRecordKind = "private-dns-record"
	// factPointsAt lists a record's addresses, factRegistry marks external-dns's TXT record, and
	// factImplicit a record that Azure maintains.
	factPointsAt = "points-at"
	factRegistry = "registry"
	factImplicit = "implicit"
)

type recordProperties struct {
	FQDN             string
	Metadata         map[string]string
	IsAutoRegistered bool
	TargetResource   ref
	ARecords         []struct{ IPv4Address string }
	AAAARecords      []struct{ IPv6Address string }
	CNAMERecord      struct{ CNAME string }
	TXTRecords       []struct{ Value []string }
}

func recordSpec() spec[recordProperties] {
	return spec[recordProperties]{
		Kind:    cloud.Kind{Name: recordKind, Free: true, Command: recordCommand("dns")},
		armType: zoneType, version: dnsVersion, unlisted: true, describe: describeRecord,
	}
}

func privateRecordSpec() spec[recordProperties] {
	s := recordSpec()
	s.Name, s.Command, s.armType, s.version = privateRecordKind, recordCommand("private-dns"), privateZoneType, privateVersion
	return s
}

func (c *client) records() kind        { return c.declareRecords(recordSpec()) }
func (c *client) privateRecords() kind { return c.declareRecords(privateRecordSpec()) }

// declareRecords covers the types that clusters make. Records of other types are only named.
func (c *client) declareRecords(s spec[recordProperties]) kind {
	s.Delete = func(ctx context.Context, r inventory.Resource) error { return c.remove(ctx, r.ID, s.version, r.UID) }
	k := declare(c, s)
	k.armType, k.Permissions = "", cloud.Permissions{Read: []string{s.armType + "/recordsets/read"}}
	if s.Name == privateRecordKind {
		k.Permissions.Read = []string{s.armType + "/ALL/read"}
	}
	for _, recordType := range deletableRecordTypes() {
		k.Permissions.Read = append(k.Permissions.Read, s.armType+"/"+recordType+"/read")
		k.Permissions.Delete = append(k.Permissions.Delete, s.armType+"/"+recordType+"/delete")
	}
	return k
}

func deletableRecordTypes() []string { return []string{"A", "AAAA", "CNAME", "TXT"} }

func recordType(id string) string { return armid.Name(armid.Type(id)) }

func recordCommand(service string) func(inventory.Resource) string {
	return func(r inventory.Resource) string {
		return azInGroup(r.ID, "network", service, "record-set", recordType(r.ID), "delete", "--yes",
			"--zone-name", armid.Name(armid.Top(r.ID)), "--name", armid.Name(r.ID))
	}
}

func describeRecord(r *inventory.Resource, d *document, p *recordProperties) {
	zone, kind := armid.Top(r.ID), strings.ToUpper(recordType(r.ID))
	r.UID, r.Tags, r.Noun = d.ETag, p.Metadata, kind+" record"
	r.Manual = !slices.Contains(deletableRecordTypes(), kind)
	r.Claims = claimsOf(r)
	if p.IsAutoRegistered || kind == "SOA" || kind == "NS" && r.Name == "@" {
		setFact(r, factImplicit, "true")
	}
	r.Name = strings.TrimPrefix(r.Name+"."+armid.Name(zone), "@.")
	r.Aliases, r.Uses = []string{r.Name}, tidy([]string{zone}, targets(p.TargetResource))
	addresses := []string{p.CNAMERecord.CNAME}
	for _, a := range p.ARecords {
		addresses = append(addresses, a.IPv4Address)
	}
	for _, a := range p.AAAARecords {
		addresses = append(addresses, a.IPv6Address)
	}
	setFact(r, factPointsAt, strings.Join(tidy(addresses), " "))
	// A TXT record that holds anything else too, such as SPF, is not external-dns's alone.
	if len(p.TXTRecords) == 1 && strings.HasPrefix(strings.Trim(strings.Join(p.TXTRecords[0].Value, ""), `"`), "heritage=external-dns,") {
		setFact(r, factRegistry, "true")
	}
}

// recordsOf lists a zone's records, less those that Azure maintains.
func (c *client) recordsOf(ctx context.Context, zone *inventory.Resource, s spec[recordProperties], collection string) ([]inventory.Resource, error) {
	records, err := s.list(ctx, c, zone.ID+collection)
	records = slices.DeleteFunc(records, func(r inventory.Resource) bool { return r.Facts[factImplicit] != "" })
	for i := range records {
		r := &records[i]
		// The installer does not always mark the records in the zone that it makes.
		if zone.Kind == privateZoneKind && isOwned(zone) && len(r.Claims) == 0 && slices.Contains([]string{"api", "api-int", "*.apps", "apiserver"}, armid.Name(r.ID)) {
			r.PartOf, r.Uses = zone.ID, nil
		}
	}
	return records, err
}

// linkRecord makes a record hold the public address that it points at: releasing that first would
// hand the name to the address's next owner. external-dns's records lead to their addresses.
func (l *linker) linkRecord(record *inventory.Resource) {
	// Azure removes the records that it made for a private endpoint together with the endpoint.
	if _, uid, ok := strings.Cut(tag(record, "creator"), " with resource guid "); ok && l.endpoints[uid] != "" {
		record.PartOf = l.endpoints[uid]
	}
	zone := l.byID[armid.Top(record.ID)]
	if zone != nil && isOwned(zone) && record.PartOf == "" {
		zone.Needs = append(zone.Needs, record.ID)
	}
	var leads []string
	dangling := false
	for address := range strings.FieldsSeq(record.Facts[factPointsAt]) {
		if bearers := l.bearers[addressToken(address)]; len(bearers) > 0 {
			record.Uses, leads = tidy(record.Uses, bearers), append(leads, bearers...)
			doubtRepointed(record, l.byID[bearers[0]])
		} else {
			dangling, leads = true, append(leads, addressToken(address))
		}
	}
	if len(leads) == 0 {
		return
	}
	name := armid.Name(record.ID)
	for _, registryName := range []string{recordType(record.ID) + "-" + name, name} {
		registry := l.byID[armid.Top(record.ID)+"/txt/"+registryName]
		if registry == nil || registry.Facts[factRegistry] == "" {
			continue
		}
		for _, r := range []*inventory.Resource{record, registry} {
			r.Signature, r.Quiet, r.Leads = "external-dns made it", true, tidy(r.Leads, leads)
		}
		record.Uses = tidy(record.Uses, []string{registry.ID})
	}
	if dangling && record.Kind == recordKind && (record.Signature != "" || isOwned(record)) {
		record.Warning = "it points at " + record.Facts[factPointsAt] + ", which this subscription does not have: whoever gets that can take over " + record.Name
	}
}

// doubtRepointed holds a marked record whose address is not its cluster's: a record keeps its
// metadata when someone points it at the cluster's replacement.
func doubtRepointed(record, address *inventory.Resource) {
	if slices.ContainsFunc(record.Claims, func(c inventory.Claim) bool { return owns(c) && !ownedBy(address, c.Cluster) }) {
		record.Doubt = "it points at the address " + address.Name + ", which does not have the cluster's marker"
	}
}
