package gcp

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/flotsam/flotsam/internal/clusterid"
	"github.com/flotsam/flotsam/shared/cloud"
	"github.com/flotsam/flotsam/shared/cloud/gcp/internal/marks"
	"github.com/flotsam/flotsam/shared/inventory"
)

// placeClusters gives every marker of one GKE cluster the same ID. Firewall rules and network tags
// record no location, so their hash is looked up among the living clusters and the labelled leftovers.
func (l *linker) placeClusters(q cloud.Query) {
	for r := range l.all() {
		for _, claim := range r.Claims {
			if claim.Life != "" && precision(claim.Cluster) > precision(l.places[claim.Life]) {
				l.places[claim.Life] = claim.Cluster
			}
		}
	}
	l.placeByQuery(q)
	nicknames := map[inventory.Nickname]bool{}
	nickname := func(id string) {
		if _, name := marks.GKEName(id); name != "" && name != id {
			nicknames[inventory.Nickname{Name: name, Cluster: id}] = true
		}
	}
	for _, id := range l.places {
		nickname(id)
	}
	for r := range l.all() {
		for i := range r.Claims {
			if claim := &r.Claims[i]; claim.Life != "" {
				claim.Cluster = l.places[claim.Life]
			} else if claim.Has(inventory.Managed) {
				nickname(claim.Cluster)
			}
		}
	}
	l.inv.Nicknames = slices.SortedFunc(maps.Keys(nicknames), func(a, b inventory.Nickname) int { return strings.Compare(a.Cluster, b.Cluster) })
}

// precision ranks the forms of a GKE cluster's ID.
func precision(id string) int {
	switch location, name := marks.GKEName(id); {
	case location != "":
		return 3
	case name != "":
		return 2
	case id != "":
		return 1
	default:
		return 0
	}
}

// placeByQuery takes the location from whoever asks, such as a deletion event, when there is
// just one cluster of that name in the project, it is gone, and nothing puts it somewhere else.
func (l *linker) placeByQuery(q cloud.Query) {
	location, name := marks.GKEName(q.Cluster)
	var namesakes []string
	for hash, id := range l.places {
		if _, other := marks.GKEName(id); other == name {
			namesakes = append(namesakes, hash)
		}
	}
	if location == "" || len(namesakes) != 1 || strings.Contains(l.places[namesakes[0]], "/") {
		return
	}
	tokens := map[string]bool{}
	for r := range l.all() {
		if slices.ContainsFunc(r.Claims, func(c inventory.Claim) bool { return c.Life == namesakes[0] }) {
			for _, token := range append([]string{r.ID}, r.Tokens...) {
				tokens[token] = true
			}
		}
	}
	for r := range l.all() {
		related := tokens[r.ID] || slices.ContainsFunc(r.Tokens, func(token string) bool { return tokens[token] })
		if related && r.Location != "" && regionOf(r.Location) != regionOf(location) {
			return
		}
	}
	l.places[namesakes[0]] = q.Cluster
}

// tieTokens says which cluster each node tag and controller ID stands for.
func (l *linker) tieTokens() {
	ties := map[inventory.Tie]bool{}
	tieTag := func(tag string) bool {
		claim, ok := marks.NodeTag(tag)
		if ok {
			id := cmp.Or(l.places[claim.Life], claim.Cluster)
			ties[inventory.Tie{Token: marks.TagToken(tag), Cluster: id, Life: claim.Life, Why: tag + " is a node tag of " + id}] = true
		}
		return ok
	}
	for r := range l.all() {
		if !isMarked(r) {
			continue
		}
		for _, tag := range fact(r, factTags) {
			tieTag(tag)
		}
		if r.Kind == "target-pool" {
			for _, member := range fact(r, factMembers) {
				tieTag(marks.MachineTag(parseRef(member).name))
			}
		}
	}
	l.tieClusterAPITags(ties)
	for id := range l.selfManaged() {
		ties[inventory.Tie{Token: marks.NameToken(id), Cluster: id, Why: "its controllers name routes after " + id}] = true
		if clusterid.IsOpenShift(id) {
			ties[inventory.Tie{Token: marks.OpenShiftToken(id), Cluster: id, Why: "OpenShift derives that ID from " + id}] = true
		}
	}
	l.inv.Ties = slices.SortedFunc(maps.Keys(ties), func(a, b inventory.Tie) int {
		return cmp.Or(strings.Compare(a.Token, b.Token), strings.Compare(a.Cluster, b.Cluster), strings.Compare(a.Why, b.Why))
	})
}

// tieClusterAPITags knows tags such as "dev-node" only in a network where Cluster API made something
// for "dev": in another they are anybody's. The token is therefore narrowed to the network.
func (l *linker) tieClusterAPITags(ties map[inventory.Tie]bool) {
	narrowed := func(tag, network string) string { return marks.TagToken(tag) + " in " + network }
	for r := range l.all("firewall-rule") {
		for i, tag := range fact(r, factTags) {
			if _, shaped := marks.NodeTag(tag); !shaped && r.Signature != "" {
				r.Leads[i] = narrowed(tag, r.Network)
			}
		}
	}
	for r := range l.all() {
		for _, claim := range r.Claims {
			if claim.Relation != inventory.Owned || !claim.Has(inventory.Installer) || r.Network == "" {
				continue
			}
			for _, tag := range marks.ClusterAPITags(claim.Cluster) {
				token := narrowed(tag, r.Network)
				ties[inventory.Tie{Token: token, Cluster: claim.Cluster, Why: tag + " is a node tag of " + claim.Cluster}] = true
				if r.Kind == "instance" && slices.Contains(fact(r, factTags), tag) {
					r.Tokens = append(r.Tokens, token)
				}
			}
		}
	}
}

// selfManaged returns the IDs of the clusters that are not GKE's, and whether an exact marker names each.
func (l *linker) selfManaged() map[string]bool {
	ids := map[string]bool{}
	for r := range l.all() {
		for _, claim := range r.Claims {
			if !claim.Has(inventory.Managed) {
				ids[claim.Cluster] = ids[claim.Cluster] || claim.Relation == inventory.Owned
			}
		}
	}
	return ids
}

// suggestNames finds the API server's balancer of Cluster API and kOps, which has nothing but its name.
func (l *linker) suggestNames() {
	marked := l.selfManaged()
	for r := range l.all() {
		if claim, ok := marks.Suggests(r.Kind, r.Name); ok && marked[claim.Cluster] && !isMarked(r) {
			r.Claims = append(r.Claims, claim)
			r.Doubt = cmp.Or(r.Doubt, "only its name ties it to the cluster, and a person could have chosen that name")
		}
	}
}
