// Package liveness judges whether a cluster is alive, being deleted, dead or unknown.
package liveness

import (
	"fmt"
	"slices"
	"time"

	"github.com/flotsam/flotsam/internal/clusterid"
	"github.com/flotsam/flotsam/shared/attribution"
	"github.com/flotsam/flotsam/shared/inventory"
	"github.com/flotsam/flotsam/shared/report"
)

// buildTime is how long after a cluster's object its first resource may have been made.
const buildTime = 24 * time.Hour

// Word is what people and events say of a cluster, as opposed to what the cloud shows.
type Word struct {
	// Vouched is set when an operator named the cluster or an event reported its deletion.
	Vouched bool
	// Witnessed is set when its management cluster says that it was deleted.
	Witnessed bool
	// Born, if set, limits that word to a scope whose oldest resource was made soon after. It is for events
	// that name no account, where any other scope may hold a namesake under another management cluster.
	Born       time.Time
	AssumeDead bool
	// GoneBy is when it was first known to be gone. A later machine is a namesake's.
	GoneBy time.Time
}

// Judgement is a cluster's state and the reason.
type Judgement struct {
	State report.State
	Why   string
	// Settled is set when a dead cluster's leftovers may be deleted: someone vouches, or the
	// scope itself shows that the cluster ran here and is gone.
	Settled bool
	// Until, if set, limits Settled to what was created by then.
	Until time.Time
}

// Signs are the facts that one cluster's life is judged by.
type Signs struct {
	ID      string
	Records []inventory.Cluster
	// Machines carry its ID.
	Machines []*inventory.Resource
	// Unread is the read that failed, if any did.
	Unread *inventory.Failure
	// Networks are those that the managed cluster is known to have been in.
	Networks []string
	// Oldest is when the oldest resource that is proven the cluster's was created.
	Oldest time.Time

	managed, controlPlane, noService bool
	// goneBy is the end of the last life on record, and ranAgain is set when a mark shows that another followed it here.
	goneBy   time.Time
	ranAgain bool
	// standing is a piece of a hosted cluster's network.
	standing *inventory.Resource
}

// Gather collects the signs that an attributed inventory shows.
func Gather(owners *attribution.Result, id string) Signs {
	cluster := owners.Of(id)
	signs := Signs{
		ID: id, Records: cluster.Records, Unread: owners.Inventory.Failed(inventory.HidesLife),
		managed: cluster.Has(inventory.Managed), controlPlane: cluster.Has(inventory.ControlPlane), noService: owners.Inventory.NoService,
	}
	var seen time.Time
	for _, footprint := range cluster.Footprints {
		signs.noteNetwork(footprint.Network)
		if footprint.Seen.After(seen) {
			seen, signs.goneBy = footprint.Seen, footprint.GoneBy
		}
	}
	hosted := cluster.Has(inventory.Hosted) || clusterid.MayBeShoot(id) && !signs.managed
	for _, i := range cluster.Members {
		r := owners.Graph.Nodes[i].Resource
		if r.Role == inventory.Machine {
			signs.Machines = append(signs.Machines, r)
		}
		proven := slices.ContainsFunc(owners.Bonds[i], func(b attribution.Bond) bool { return b.Cluster == id && b.Strength == attribution.Proven })
		if proven && !r.Created.IsZero() && (signs.Oldest.IsZero() || r.Created.Before(signs.Oldest)) {
			signs.Oldest = r.Created
		}
		if signs.shows(r, inventory.Managed) {
			signs.noteNetwork(r.Network)
		}
		if r.Created.After(signs.goneBy) && (signs.shows(r, inventory.Managed) || signs.shows(r, inventory.ControlPlane)) {
			signs.ranAgain = true
		}
		if signs.standing == nil && (signs.shows(r, inventory.Standing) || hosted && r.Role == inventory.Network) {
			signs.standing = r
		}
	}
	return signs
}

func (s *Signs) noteNetwork(id string) {
	if id != "" && !slices.Contains(s.Networks, id) {
		s.Networks = append(s.Networks, id)
	}
}

func (s *Signs) shows(r *inventory.Resource, trait inventory.Trait) bool {
	return slices.ContainsFunc(r.Claims, func(c inventory.Claim) bool { return c.Cluster == s.ID && c.Has(trait) })
}

// Judge applies the signs of life in their order of authority.
func Judge(signs Signs, word Word) Judgement {
	if len(signs.Records) > 0 {
		return judgeRecords(signs.Records)
	}
	if signs.Unread != nil {
		return Judgement{State: report.Unknown, Why: fmt.Sprintf("could not read %s: %s", signs.Unread.What, signs.Unread.Cause)}
	}
	if signs.managed && signs.noService {
		return Judgement{State: report.Unknown, Why: "it was a managed cluster, and the service's API is switched off, so it cannot be asked"}
	}
	if word.AssumeDead {
		return Judgement{State: report.Dead, Settled: true, Why: "assumed dead, and no managed service has it"}
	}
	if judgement, alive := signs.judgeMachines(word); alive {
		return judgement
	}
	if !signs.Oldest.IsZero() && !word.Born.IsZero() && (signs.Oldest.Before(word.Born) || signs.Oldest.Sub(word.Born) > buildTime) {
		word.Witnessed = false
	}
	if signs.standing != nil && !word.Witnessed {
		return Judgement{State: report.Unknown, Why: fmt.Sprintf(
			"its control plane runs elsewhere and its %s %s still stands, so it may be hibernating; if it was deleted, pass --assume-dead",
			signs.standing.What(), signs.standing.ID)}
	}
	dead := Judgement{State: report.Dead, Settled: true}
	if !word.Vouched && !signs.ranAgain {
		dead.Until = signs.goneBy
	}
	switch {
	case word.Witnessed:
		dead.Why = "its management cluster reports it deleted, and no machine carries its ID"
	case signs.managed:
		dead.Why = "it was a managed cluster, and the service no longer has it"
	case signs.controlPlane:
		dead.Why = "its control plane ran here, and no machine carries its ID any more"
	default:
		dead.Why, dead.Settled = "no managed service has it, and no machine carries its ID", word.Vouched
	}
	return dead
}

func judgeRecords(records []inventory.Cluster) Judgement {
	state, record := report.Deleting, records[0]
	if i := slices.IndexFunc(records, func(c inventory.Cluster) bool { return !c.Deleting }); i >= 0 {
		state, record = report.Alive, records[i]
	}
	why := record.Source + " has it"
	if record.Status != "" {
		why += ", with status " + record.Status
	}
	return Judgement{State: state, Why: why}
}

func (s *Signs) judgeMachines(word Word) (judgement Judgement, alive bool) {
	for _, machine := range s.Machines {
		if s.strandedNode(machine, word) {
			continue
		}
		if !machine.Leaving {
			return Judgement{State: report.Alive, Why: fmt.Sprintf("%s %s carries its ID", machine.What(), machine.ID)}, true
		}
		judgement, alive = Judgement{State: report.Deleting, Why: fmt.Sprintf("%s %s is still shutting down", machine.What(), machine.ID)}, true
	}
	return judgement, alive
}

// strandedNode reports whether the machine is a node of a managed cluster that is gone. One that
// runs a control plane, is in another network or is younger than the death may be a namesake's.
func (s *Signs) strandedNode(machine *inventory.Resource, word Word) bool {
	switch {
	case !s.managed || s.shows(machine, inventory.ControlPlane):
		return false
	case s.shows(machine, inventory.Managed):
		return true
	case !word.GoneBy.IsZero() && machine.Created.After(word.GoneBy), !s.goneBy.IsZero() && machine.Created.After(s.goneBy):
		return false
	}
	return machine.Network == "" || len(s.Networks) == 0 || slices.Contains(s.Networks, machine.Network)
}
