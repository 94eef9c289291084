package gcp

import (
	"path"

	"google.golang.org/api/compute/v1"

	"github.com/flotsam/flotsam/shared/cloud"
	"github.com/flotsam/flotsam/shared/cloud/gcp/internal/marks"
	"github.com/flotsam/flotsam/shared/inventory"
)

func (c *client) disks() cloud.Kind {
	s := c.compute
	return declare(c, cloud.Kind{Name: "disk", Class: inventory.Data}, api[compute.Disk]{
		gcloud:  "disks",
		console: "compute/disksDetail/{level}/{location}/disks/{name}",
		lists:   []lister[compute.Disk]{pages[compute.Disk](s.Disks.AggregatedList)},
		forms: map[level]form[compute.Disk]{
			regional: {"disks", inLocation(s.RegionDisks.Get), inLocation(s.RegionDisks.Delete)},
			zonal:    {"disks", inLocation(s.Disks.Get), inLocation(s.Disks.Delete)},
		},
		describe: func(disk *compute.Disk, r *inventory.Resource) {
			marks.Volume(r, disk.Description)
			r.UsedBy = idsOf(disk.Users...)
			copies := int64(max(1, len(disk.ReplicaZones)))
			r.Charges = []inventory.Charge{{Item: "gcp/disk/" + path.Base(disk.Type), Quantity: float64(disk.SizeGb * copies)}}
		},
	})
}
