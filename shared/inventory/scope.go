package inventory

import "strings"

// The clouds that a Scope can name.
const (
	AWS       = "aws"
	GCP       = "gcp"
	Azure     = "azure"
	OpenStack = "openstack"
)

// Scope is where Flotsam looks.
type Scope struct {
	Cloud string `json:"cloud"`
	// Account is the AWS account, Google Cloud project, Azure subscription or OpenStack project.
	Account string `json:"account,omitempty"`
	// Region is empty on Google Cloud and Azure, whose listings span regions.
	Region string `json:"region,omitempty"`
}

// String gives the scope as cloud/account/region, less its empty parts.
func (s Scope) String() string {
	parts := []string{s.Cloud}
	for _, part := range []string{s.Account, s.Region} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "/")
}
