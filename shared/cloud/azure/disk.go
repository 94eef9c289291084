package azure

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/flotsam/flotsam/shared/cloud"
	"github.com/flotsam/flotsam/shared/cloud/azure/internal/armid"
	"github.com/flotsam/flotsam/shared/inventory"
)

const (
	snapshotKind = "snapshot"
	// factSource is the disk that a snapshot was taken of.
	factSource = "source"
)

type diskProperties struct {
	DiskSizeGB   int
	DiskState    string
	CreationData struct{ SourceResourceID string }
}

// disks are not Independent: without their listing, a machine would take an unseen boot disk along.
func (c *client) disks() kind {
	return declare(c, spec[diskProperties]{
		Kind:    cloud.Kind{Name: "disk", Class: inventory.Data, Command: az("disk", "delete", "--yes")},
		armType: "Microsoft.Compute/disks", version: diskVersion,
		describe: func(r *inventory.Resource, d *document, p *diskProperties) {
			for _, machine := range append(d.ManagedByExtended, d.ManagedBy) {
				r.UsedBy = tidy(r.UsedBy, targets(ref{machine}))
			}
			r.Charges, r.Lock = diskCharges(d.SKU.Name, p.DiskSizeGB), transferLock(r, "disk", p.DiskState)
			if madeByDiskDriver(r) {
				r.Signature = "the disk CSI driver made it"
				if volume := tag(r, "kubernetes.io-created-for-pv-name"); volume != "" {
					r.Object = &inventory.Object{Kind: "PersistentVolume", Name: volume}
				}
				if claim := tag(r, "kubernetes.io-created-for-pvc-name"); claim != "" {
					r.Signature += " for claim " + tag(r, "kubernetes.io-created-for-pvc-namespace") + "/" + claim
				}
			}
		},
	})
}

func (c *client) snapshots() kind {
	return declare(c, spec[diskProperties]{
		Kind:    cloud.Kind{Name: snapshotKind, Class: inventory.Data, Independent: true, Command: az("snapshot", "delete")},
		armType: "Microsoft.Compute/snapshots", version: diskVersion,
		describe: func(r *inventory.Resource, _ *document, p *diskProperties) {
			r.Charges, r.Lock = charge("snapshot/gb", float64(p.DiskSizeGB)), transferLock(r, "snapshot", p.DiskState)
			switch {
			// A snapshot that Velero takes through CSI has none of its tags, only the name that it gave.
			case hasTagPrefix(r, "velero.io-backup"), strings.HasPrefix(tag(r, "kubernetes.io-created-for-snapshot-name"), "velero-"):
				r.Backup = "Velero"
			case strings.EqualFold(tag(r, "CreatedBy"), "AzureBackup"):
				r.Backup = "Azure Backup"
			}
			if madeByDiskDriver(r) {
				r.Signature = "the disk CSI driver took it"
				setFact(r, factSource, armid.Fold(cmp.Or(tag(r, "source_volume_id"), p.CreationData.SourceResourceID)))
			}
		},
	})
}

func madeByDiskDriver(r *inventory.Resource) bool {
	return cmp.Or(tag(r, "k8s-azure-created-by"), tag(r, "created-by")) == "kubernetes-azure-dd"
}

// transferLock shows an export or upload, during which Azure refuses the deletion.
func transferLock(r *inventory.Resource, command, state string) *inventory.Lock {
	if !strings.HasPrefix(state, "Active") {
		return nil
	}
	return &inventory.Lock{Name: "an open transfer (" + state + ")", Scope: r.ID, Lift: az(command, "revoke-access")(*r)}
}

// linkSnapshot leads a snapshot to its disk, or to the disk's group if that was a cluster's own:
// a disk may come and go between two footprints.
func (l *linker) linkSnapshot(snapshot *inventory.Resource) {
	source := snapshot.Facts[factSource]
	if source == "" {
		return
	}
	if group := l.byID[armid.Group(source)]; l.byID[source] == nil && (group == nil || isOwned(group)) {
		source = sourceToken(armid.Group(source))
	}
	snapshot.Leads = []string{source}
}

// diskCharges rounds the size up to the tier that is billed, except where the size itself is.
func diskCharges(sku string, size int) []inventory.Charge {
	billed := 4
	switch family, _, _ := strings.Cut(strings.ToLower(sku), "_"); family {
	case "ultrassd", "premiumv2":
		return charge("disk/"+sku+"/gb", float64(size))
	case "standard":
		billed = 32
	}
	for billed < size {
		billed *= 2
	}
	return charge(fmt.Sprintf("disk/%s/%d", sku, billed), 1)
}
