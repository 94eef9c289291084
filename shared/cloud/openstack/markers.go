package openstack

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/flotsam/flotsam/internal/clusterid"
	"github.com/flotsam/flotsam/shared/inventory"
)

const (
	gardenerPrefix = "kubernetes.io-cluster-"
	openShiftKey   = "openshiftClusterID"
	capoPrefix     = "Created by cluster-api-provider-openstack cluster "
	capoPoolPrefix = "cluster-api-provider-openstack-fip-pool-"
	capoNamePrefix = "k8s-clusterapi-cluster-"
)

var (
	capoGroup         = regexp.MustCompile(`^k8s-cluster-(.+)-secgroup-(controlplane|worker|bastion)$`)
	openShiftUsersTag = regexp.MustCompile(`^(.+)-(?:primaryClusterNetwork|dual-stack-vips-port)$`)
	openShiftGroup    = regexp.MustCompile(`^(.+)-(master|worker)$`)
	shootIPv6Subnet   = regexp.MustCompile(`-ipv6(-pod|-svc)?$`)
	oldShootID        = regexp.MustCompile(`^shoot(-[a-z0-9]+){2,}$`)
	// Gardener names a server group after the start of the Shoot's UID or, formerly, after its pool.
	shootServerGroup = regexp.MustCompile(`^(?:shoot--|(?:shoot-)?([0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4})-)`)
)

// mark reads every marker of a resource.
func mark(r *inventory.Resource, b common) {
	markGardener(r, b)
	markOpenShift(r, b)
	markClusterAPI(r, b)
	for _, id := range valuesOf(b, "KubernetesCluster") {
		claim(r, id, inventory.Owned, "tag KubernetesCluster="+id)
	}
	markControllers(r, b)
	// In a network that the user brought, its group is all that a hibernating cluster has standing.
	for i, c := range r.Claims {
		if r.Kind == kindSecurityGroup && r.Signature == "" && c.Has(inventory.Hosted) {
			r.Claims[i].Traits = append(c.Traits, inventory.Standing)
		}
	}
}

// claim records a marker, unless its ID could be many clusters'.
func claim(r *inventory.Resource, id string, relation inventory.Relation, marker string, traits ...inventory.Trait) {
	if !clusterid.Usable(id) {
		return
	}
	if clusterid.MayBeShoot(id) {
		traits = append(traits, inventory.Hosted)
	}
	r.Claims = append(r.Claims, inventory.Claim{Cluster: id, Relation: relation, Marker: marker, Traits: traits})
}

// valuesOf returns what the metadata and each "key=value" tag give for the key.
func valuesOf(b common, key string) []string {
	values := []string{b.Metadata[key]}
	for _, tag := range b.Tags {
		if value, ok := strings.CutPrefix(tag, key+"="); ok {
			values = append(values, value)
		}
	}
	return set(values...)
}

func markGardener(r *inventory.Resource, b common) {
	for _, key := range set(slices.AppendSeq(slices.Clone(b.Tags), maps.Keys(b.Metadata))...) {
		if id, ok := strings.CutPrefix(key, gardenerPrefix); ok {
			id, _, _ = strings.Cut(id, "=")
			claim(r, id, inventory.Owned, "tag "+key)
		}
	}
	switch r.Kind {
	case kindNetwork, kindRouter, kindSecurityGroup, kindShareNetwork:
		markShootName(r, b.Name)
	case kindServerGroup:
		if match := shootServerGroup.FindStringSubmatch(b.Name); match != nil {
			r.Signature, r.Tokens = "named as Gardener names a worker pool's server group", set(match[1])
		}
	}
}

// markShootSubnet needs the IP version, as a shoot's own name may end in "-ipv6".
func markShootSubnet(r *inventory.Resource, ipVersion int) {
	id := r.Name
	if ipVersion == 6 {
		id = shootIPv6Subnet.ReplaceAllString(id, "")
	}
	markShootName(r, id)
}

func markShootName(r *inventory.Resource, id string) {
	if clusterid.IsShoot(id) {
		claim(r, id, inventory.Named, "name "+r.Name, inventory.Installer)
	} else if oldShootID.MatchString(id) {
		// Too plain a name to prove ownership, but it shows that the shoot may be hibernating.
		claim(r, id, inventory.Used, "name "+r.Name)
	}
}

func markOpenShift(r *inventory.Resource, b common) {
	for _, id := range valuesOf(b, openShiftKey) {
		traits := []inventory.Trait{inventory.Installer}
		if b.Name == id+"-master" || b.Name == id+"-api-port" || strings.HasPrefix(b.Name, id+"-master-") {
			traits = append(traits, inventory.ControlPlane)
		}
		claim(r, id, inventory.Owned, "tag "+openShiftKey+"="+id, traits...)
	}
	for _, tag := range b.Tags {
		if match := openShiftUsersTag.FindStringSubmatch(tag); match != nil && !isInstallersNetwork(b, match[1]) {
			claim(r, match[1], inventory.Shared, "tag "+tag+", which the installer puts on what the user brought")
		}
	}
	if match := openShiftGroup.FindStringSubmatch(b.Name); match != nil && r.Kind == kindServerGroup && clusterid.IsOpenShift(match[1]) {
		claim(r, match[1], inventory.Named, "name "+b.Name, inventory.Installer)
	}
}

// isInstallersNetwork tells the network that the installer made, which gets the tag of a user's too.
func isInstallersNetwork(b common, id string) bool {
	return slices.Contains(b.Tags, openShiftKey+"="+id) && (b.Name == id+"-openshift" || b.Name == capoNamePrefix+"openshift-cluster-api-guests-"+id)
}

func markClusterAPI(r *inventory.Resource, b common) {
	if slices.ContainsFunc(b.Tags, func(tag string) bool { return strings.HasPrefix(tag, capoPoolPrefix) }) {
		return
	}
	id, relation, marker, controlPlane := clusterAPIMarker(r.Kind, b)
	if id == "" {
		return
	}
	traits := []inventory.Trait{inventory.Installer}
	infraID, hosted := openShiftIDWithin(id, b)
	if infraID != "" {
		id = infraID
	}
	if hosted {
		traits = append(traits, inventory.Hosted)
	} else if controlPlane {
		traits = append(traits, inventory.ControlPlane)
	}
	claim(r, id, relation, marker, traits...)
	if r.Kind == kindPort && strings.HasPrefix(b.Description, capoPrefix) {
		r.Facts[factClusterAPI] = id
	}
}

func clusterAPIMarker(kind string, b common) (id string, relation inventory.Relation, marker string, controlPlane bool) {
	named, hasName := strings.CutPrefix(b.Name, capoNamePrefix)
	apiBalancer := kind == kindLoadBalancer && hasName && strings.HasSuffix(named, "-kubeapi")
	if id, ok := strings.CutPrefix(b.Description, capoPrefix); ok {
		return id, inventory.Owned, "description " + quote(b.Description), apiBalancer
	}
	switch group := capoGroup.FindStringSubmatch(b.Name); {
	case apiBalancer:
		return strings.TrimSuffix(named, "-kubeapi"), inventory.Named, "name " + b.Name, true
	case hasName && (kind == kindNetwork || kind == kindSubnet || kind == kindRouter):
		return named, inventory.Named, "name " + b.Name, false
	case group != nil && kind == kindSecurityGroup:
		return group[1], inventory.Named, "name " + b.Name, group[2] == "controlplane"
	}
	return "", "", "", false
}

// openShiftIDWithin finds the infrastructure ID in Cluster API's "namespace-name", so that one
// cluster is not taken for two. Outside OpenShift's own namespaces it is HyperShift's.
func openShiftIDWithin(id string, b common) (infraID string, hosted bool) {
	for _, namespace := range []string{"openshift-cluster-api-guests-", "openshift-cluster-api-", "openshift-machine-api-"} {
		if infraID, ok := strings.CutPrefix(id, namespace); ok {
			return infraID, false
		}
	}
	for _, infraID := range valuesOf(b, openShiftKey) {
		if strings.HasSuffix(id, "-"+infraID) {
			return infraID, true
		}
	}
	return "", false
}

func quote(text string) string { return `"` + text + `"` }

// owners lists the clusters whose markers say that the resource ends with them.
func owners(r *inventory.Resource) []string {
	var ids []string
	for _, c := range r.Claims {
		if c.Relation == inventory.Owned || c.Relation == inventory.Named {
			ids = append(ids, c.Cluster)
		}
	}
	return set(ids...)
}
