package engine

import (
	"context"
	"slices"

	"github.com/flotsam/flotsam/shared/attribution"
	"github.com/flotsam/flotsam/shared/cases"
	"github.com/flotsam/flotsam/shared/explain"
	"github.com/flotsam/flotsam/shared/graph"
	"github.com/flotsam/flotsam/shared/inventory"
	"github.com/flotsam/flotsam/shared/report"
)

// maxTrees is how many trees of blockers an overdue notice carries.
const maxTrees = 5

// recordWaiting stores a look at a cluster that was said to be deleted and is not dead.
func (j *job) recordWaiting(ctx context.Context) error {
	return j.change(ctx, func(c *cases.Case) {
		since := c.Opened
		if c.Trigger != nil {
			since = c.Trigger.At
		}
		// A cluster that is not dead has no leftovers, so nothing stays announced.
		c.Leftovers = nil
		records := j.plan.Signs.Records
		if j.plan.Life.State == report.Deleting && len(records) > 0 && !succeeded(c, records) {
			c.Footprint.Merge(j.owners.Footprint(j.id, j.began))
		}
		j.cluster.Overdue = j.now().Sub(since) >= j.Config.Overdue
		switch {
		case !j.cluster.Overdue:
			j.publish(c, false)
		case j.plan.Life.State == report.Alive && (len(records) > 0 || c.Told == "overdue" && c.Unsent == nil):
			c.Close(j.now(), "the cluster is alive: "+j.plan.Life.Why)
		default:
			j.cluster.Blockers = j.blockers()
			j.publish(c, tell(c, "overdue"))
		}
	})
}

// blockers draws what holds the cluster's resources: first where a stranger or a lock does, else its networks.
func (j *job) blockers() []report.Node {
	nodes := j.owners.Graph.Nodes
	owned := func(i int) bool {
		return slices.ContainsFunc(j.owners.Bonds[i], func(b attribution.Bond) bool { return b.Cluster == j.id && b.Owns() })
	}
	var stuck, rest []int
	for _, i := range j.owners.Of(j.id).Members {
		switch node := nodes[i]; {
		case !owned(i) || node.Parent != graph.None:
		case node.Lock != nil || slices.ContainsFunc(node.Holders, func(h graph.Holder) bool { return h.First && !owned(h.Node) && nodes[h.Node].Kind != graph.ClusterKind }):
			stuck = append(stuck, i)
		case node.ID == node.Network || node.Role == inventory.Machine:
			rest = append(rest, i)
		}
	}
	if len(stuck) == 0 {
		stuck = rest
	}
	var trees []report.Node
	for _, i := range stuck[:min(len(stuck), maxTrees)] {
		trees = append(trees, explain.Tree(j.inv, j.owners, nodes[i].ID))
	}
	return trees
}
