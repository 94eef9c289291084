package gcp

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/api/dns/v1"

	"github.com/flotsam/flotsam/internal/shell"
	"github.com/flotsam/flotsam/shared/cloud"
	"github.com/flotsam/flotsam/shared/cloud/gcp/internal/gapi"
	"github.com/flotsam/flotsam/shared/inventory"
)

// maxChange is how many record sets Cloud DNS deletes in one change by default.
const maxChange = 100

// dnsRecords are listed with their zones.
func (c *client) dnsRecords() cloud.Kind {
	return cloud.Kind{
		Name: "dns-record", Free: true, AlwaysReread: true,
		Permissions: cloud.Permissions{
			Read:   []string{"dns.resourceRecordSets.get"},
			Delete: []string{"dns.changes.create", "dns.resourceRecordSets.delete"},
		},
		Reread: func(ctx context.Context, r inventory.Resource) (inventory.Resource, error) {
			set, err := c.recordSet(ctx, &r)
			if err != nil {
				return r, gapi.Brief(err)
			}
			return c.describeRecord(r.Facts["zone"], set), nil
		},
		Delete: func(ctx context.Context, r inventory.Resource) error {
			set, err := c.recordSet(ctx, &r)
			if err != nil {
				return gapi.Brief(err)
			}
			if recordUID(set) != r.UID {
				return fmt.Errorf("%w: the record has changed since it was listed", cloud.Protected)
			}
			return gapi.Brief(c.deleteRecords(ctx, r.Facts["zone"], []*dns.ResourceRecordSet{set}))
		},
		Command: func(r inventory.Resource) string {
			return shell.Join("gcloud", "dns", "record-sets", "delete", r.Name, "--type", r.Facts["type"], "--zone", r.Facts["zone"], "--project", c.project)
		},
	}
}

// recordsFor returns a cluster's zone's records, and the two that OpenShift repeats in the public zone above it.
func (c *client) recordsFor(ctx context.Context, zone *dns.ManagedZone, r *inventory.Resource, zones []*dns.ManagedZone) ([]inventory.Resource, error) {
	sets, err := c.recordSets(ctx, zone.Name, "")
	if err != nil {
		return nil, err
	}
	var found []inventory.Resource
	var keys []string
	for _, set := range sets {
		if set.Name != zone.DnsName || set.Type != "NS" && set.Type != "SOA" {
			found, keys = append(found, c.describeRecord(zone.Name, set)), append(keys, recordKey(set))
		}
	}
	setFact(r, factRecords, keys...)
	for _, parent := range zones {
		if parent.Visibility == "private" || !strings.HasSuffix(zone.Name, "-private-zone") || !strings.HasSuffix(zone.DnsName, "."+parent.DnsName) {
			continue
		}
		for _, host := range []string{"api.", "*.apps."} {
			sets, err := c.recordSets(ctx, parent.Name, host+zone.DnsName)
			if err != nil {
				return found, err
			}
			for _, set := range slices.DeleteFunc(sets, func(set *dns.ResourceRecordSet) bool { return set.Type != "A" }) {
				public := c.describeRecord(parent.Name, set)
				public.Signature, public.Leads = "a public name of an OpenShift cluster", []string{r.ID}
				public.Warning = "whoever is given its address next receives its traffic"
				setFact(&public, factAddresses, set.Rrdatas...)
				found = append(found, public)
			}
		}
	}
	return found, nil
}

// describeRecord keeps only a digest of the data, which may be secret.
func (c *client) describeRecord(zone string, set *dns.ResourceRecordSet) inventory.Resource {
	return inventory.Resource{
		ID: c.zoneID(zone) + "/rrsets/" + recordKey(set), Kind: "dns-record", Name: set.Name, Noun: "DNS " + set.Type + " record",
		UID: recordUID(set), Within: c.zoneID(zone), Facts: map[string]string{"zone": zone, "type": set.Type},
	}
}

func recordKey(set *dns.ResourceRecordSet) string { return set.Name + "/" + set.Type }

func recordUID(set *dns.ResourceRecordSet) string {
	sum := sha256.Sum256([]byte(strings.Join(slices.Sorted(slices.Values(set.Rrdatas)), "\n")))
	return hex.EncodeToString(sum[:8])
}

func (c *client) recordSet(ctx context.Context, r *inventory.Resource) (*dns.ResourceRecordSet, error) {
	return c.dns.ResourceRecordSets.Get(c.project, r.Facts["zone"], r.Name, r.Facts["type"]).Context(ctx).Do()
}

// recordSets lists a zone's record sets of one name, or with none all of them.
func (c *client) recordSets(ctx context.Context, zone, name string) (sets []*dns.ResourceRecordSet, err error) {
	list := c.dns.ResourceRecordSets.List(c.project, zone)
	if name != "" {
		list.Name(name)
	}
	err = list.Pages(ctx, func(page *dns.ResourceRecordSetsListResponse) error {
		sets = append(sets, page.Rrsets...)
		return nil
	})
	return sets, err
}

// deleteRecords makes one change, which Cloud DNS refuses unless every set is still as given.
func (c *client) deleteRecords(ctx context.Context, zone string, sets []*dns.ResourceRecordSet) error {
	_, err := c.dns.Changes.Create(c.project, zone, &dns.Change{Deletions: sets}).Context(ctx).Do()
	if gapi.Classify(err) == cloud.Gone {
		// One of the sets went meanwhile, and the rest remain.
		return fmt.Errorf("%w: %s", cloud.Transient, gapi.Brief(err).Error())
	}
	return err
}
