package inventory

import "time"

// Footprint is what was recorded of one life of a cluster, because much evidence dies with it.
type Footprint struct {
	Cluster string    `json:"cluster"`
	Life    string    `json:"life,omitempty"`
	Created time.Time `json:"created,omitzero"`
	// Seen is when the cluster was last known to exist.
	Seen    time.Time `json:"seen,omitzero"`
	Network string    `json:"network,omitempty"`
	// Traits are those of Managed, ControlPlane and Hosted that held for it.
	Traits []Trait `json:"traits,omitempty"`
	// Witnessed is set when a management cluster had it.
	Witnessed bool `json:"witnessed,omitempty"`
	// Tokens are its tokens and the IDs of what it used. They attribute only what has a Signature.
	Tokens []string          `json:"tokens,omitempty"`
	Tags   map[string]string `json:"tags,omitempty"`
}
