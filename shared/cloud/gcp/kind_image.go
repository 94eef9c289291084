package gcp

import (
	"google.golang.org/api/compute/v1"

	"github.com/flotsam/flotsam/shared/cloud"
	"github.com/flotsam/flotsam/shared/cloud/gcp/internal/marks"
	"github.com/flotsam/flotsam/shared/inventory"
)

func (c *client) images() cloud.Kind {
	s := c.compute
	return declare(c, cloud.Kind{Name: "image", Class: inventory.Data, Independent: true}, api[compute.Image]{
		gcloud:  "images",
		console: "compute/imagesDetail/projects/{project}/global/images/{name}",
		lists:   []lister[compute.Image]{pages[compute.Image](s.Images.List)},
		forms: map[level]form[compute.Image]{
			global: {"images", inProject(s.Images.Get), inProject(s.Images.Delete)},
		},
		describe: func(image *compute.Image, r *inventory.Resource) {
			marks.Velero(r, image.Description)
			r.Charges = gibibytes("gcp/image", image.ArchiveSizeBytes)
		},
	})
}
