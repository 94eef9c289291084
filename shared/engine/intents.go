package engine

import (
	"slices"
	"time"

	"github.com/flotsam/flotsam/shared/apply"
	"github.com/flotsam/flotsam/shared/cases"
	"github.com/flotsam/flotsam/shared/graph"
	"github.com/flotsam/flotsam/shared/plan"
	"github.com/flotsam/flotsam/shared/report"
)

// intentLife is how long a run could still be at work. After it, an intent whose resource exists came to nothing.
const intentLife = 6 * time.Hour

func (j *job) intents(allowed *plan.Plan) []cases.Deletion {
	var intents []cases.Deletion
	now := j.now()
	for _, f := range allowed.Findings {
		if f.Verdict == report.Delete {
			intents = append(intents, cases.Deletion{
				ID: f.ID, Kind: f.Kind, Name: f.Name, UID: f.UID, Reason: f.Reason, Evidence: f.Evidence, By: j.by, MonthlyUSD: f.MonthlyUSD, Intended: now,
			})
		}
	}
	return intents
}

// confirm turns this run's intents into records, and reports whether it was the first to confirm any.
// An intent stays when its delete was called and may have taken effect.
func (j *job) confirm(c *cases.Case, intents []cases.Deletion, outcomes map[string]apply.Outcome) (deleted bool) {
	recorded := map[string]bool{}
	c.Deletions = slices.DeleteFunc(c.Deletions, func(d cases.Deletion) bool {
		outcome, planned := outcomes[d.ID]
		switch {
		case !planned:
			return false
		case !d.Confirmed.IsZero():
			recorded[d.ID] = recorded[d.ID] || !d.Confirmed.Before(j.began)
			return false
		case outcome.Outcome == report.Deleted:
			return true
		}
		return d.Intended.Equal(intents[0].Intended) && (!outcome.Tried || outcome.Outcome == report.Refused)
	})
	for _, intent := range intents {
		if outcomes[intent.ID].Outcome == report.Deleted && !recorded[intent.ID] {
			intent.Confirmed, deleted = j.now(), true
			c.Deletions = append(c.Deletions, intent)
		}
	}
	return deleted
}

// settleIntents completes the record of runs that were cut short, and returns what they turn out to have deleted.
func (j *job) settleIntents(c *cases.Case) (deleted []report.Finding) {
	if !j.complete() {
		return nil
	}
	settled, kept := map[string]bool{}, c.Deletions[:0:0]
	for _, d := range c.Deletions {
		i := j.owners.Graph.Find(d.ID)
		gone := i == graph.None || j.owners.Graph.Nodes[i].UID != d.UID
		switch {
		case !d.Confirmed.IsZero():
			if j.began.Sub(d.Confirmed) > j.Config.Retention {
				continue
			}
		case gone && settled[d.ID], !gone && j.began.Sub(d.Intended) > intentLife:
			continue
		case gone:
			d.Confirmed, d.Inferred, settled[d.ID] = j.now(), true, true
			deleted = append(deleted, report.Finding{
				ID: d.ID, Kind: d.Kind, Name: d.Name, UID: d.UID, Verdict: report.Delete, Outcome: report.Deleted,
				Reason: d.Reason, Evidence: d.Evidence, MonthlyUSD: d.MonthlyUSD,
			})
		}
		kept = append(kept, d)
	}
	c.Deletions = kept
	return deleted
}
