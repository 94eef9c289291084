package engine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/flotsam/flotsam/shared/cases"
	"github.com/flotsam/flotsam/shared/collect"
	"github.com/flotsam/flotsam/shared/notify"
	"github.com/flotsam/flotsam/shared/report"
)

// post is one round of notices: at most one to each route.
type post struct {
	*Engine
	command string
	cases   []*cases.Case
	// digest is set when the routes that only take digests are served too.
	digest bool
	// extra, if set, holds the unattributed leftovers and gaps for the routes that take everything.
	// extraIsNews sends them even when no case has a notice, and so does being among the untold routes.
	extra       *report.Report
	extraIsNews bool
	untold      []string
	// print delivers to the cases that no route wants. When it is nil they are logged.
	print func(*report.Report) error

	sent   map[string][]string
	failed map[string]error
	// stillUntold names the routes that were owed the extras and did not get them.
	stillUntold []string
}

// send tries every route, and returns the errors of those that failed.
func (p *post) send(ctx context.Context) error {
	p.cases = slices.DeleteFunc(slices.Clone(p.cases), func(c *cases.Case) bool { return c.Unsent == nil || c.Report == nil })
	p.sent, p.failed = map[string][]string{}, map[string]error{}
	var errs []error
	for _, route := range p.Routes {
		if route.Digest && !p.digest {
			continue
		}
		due := slices.DeleteFunc(slices.Clone(p.cases), func(c *cases.Case) bool { return !wants(route, c) || slices.Contains(c.Unsent.Sent, route.Name) })
		withExtra := route.Wants == nil && p.extra != nil
		owed := withExtra && (p.extraIsNews || slices.Contains(p.untold, route.Name) && len(p.extra.Unattributed)+len(p.extra.NotScanned) > 0)
		if len(due) == 0 && !owed {
			continue
		}
		err := route.Sender.Send(ctx, p.notice(due, withExtra))
		if err != nil && owed {
			p.stillUntold = append(p.stillUntold, route.Name)
		}
		if err != nil {
			err = fmt.Errorf("the notice to %s was not delivered: %w", route.Name, err)
			errs = append(errs, err)
		}
		for _, c := range due {
			if err != nil {
				p.failed[c.Key] = err
			} else {
				p.sent[c.Key] = append(p.sent[c.Key], route.Name)
			}
		}
	}
	return errors.Join(errs...)
}

func wants(route notify.Route, c *cases.Case) bool {
	return route.Wants == nil || route.Wants(c.Report)
}

func (p *post) routed(c *cases.Case) bool {
	return slices.ContainsFunc(p.Routes, func(route notify.Route) bool { return wants(route, c) })
}

// dropUnprinted leaves for later the announcements that have no route and that the printed report does not make.
func (p *post) dropUnprinted(printed *report.Report) {
	dated := map[string]bool{}
	for _, cluster := range printed.Clusters {
		dated[cluster.Case] = !cluster.DeleteAfter.IsZero()
	}
	p.cases = slices.DeleteFunc(p.cases, func(c *cases.Case) bool { return c.Unsent.Announces && !dated[c.Key] && !p.routed(c) })
}

func (p *post) notice(due []*cases.Case, withExtra bool) notify.Notice {
	r, id := p.newReport(p.command), sha256.New()
	if withExtra {
		r.Scopes, r.Living, r.Unattributed, r.NotScanned = slices.Clone(p.extra.Scopes), p.extra.Living, p.extra.Unattributed, p.extra.NotScanned
		if p.extraIsNews || len(due) == 0 {
			_, _ = fmt.Fprint(id, p.extra.Generated.UnixNano())
		}
	}
	for _, c := range due {
		cluster := *c.Report
		if c.Unsent.Announces {
			cluster.DeleteAfter = deleteAfter(c, terms{}.ripeAt, p.now().Add(time.Duration(c.Unsent.WaitSeconds)*time.Second))
		}
		r.Clusters = append(r.Clusters, cluster)
		if !slices.Contains(r.Scopes, c.Scope) {
			r.Scopes = append(r.Scopes, c.Scope)
		}
		_, _ = fmt.Fprint(id, c.Unsent.ID)
	}
	r.Sum()
	return notify.Notice{ID: fmt.Sprintf("%.16x", id.Sum(nil)), Report: r}
}

// settle prints what no route wants, and stores what was delivered. It returns the cases as they then stand, by key.
func (p *post) settle(ctx context.Context) (map[string]*cases.Case, error) {
	unrouted := slices.DeleteFunc(slices.Clone(p.cases), p.routed)
	printErr := p.printAll(unrouted)
	ctx, cancel := aftermath(ctx)
	defer cancel()
	updated, errs := map[string]*cases.Case{}, []error{printErr}
	for _, sentFor := range p.cases {
		if printErr != nil && slices.Contains(unrouted, sentFor) {
			continue
		}
		c, err := p.Cases.Update(ctx, sentFor.Scope, sentFor.Cluster, func(c *cases.Case) error {
			if c.Unsent == nil || c.Unsent.ID != sentFor.Unsent.ID {
				return cases.ErrSkip
			}
			p.noteDelivery(c, sentFor)
			return nil
		})
		if err == nil {
			updated[c.Key] = c
		}
		errs = append(errs, err)
	}
	return updated, errors.Join(errs...)
}

func (p *post) printAll(unrouted []*cases.Case) error {
	if len(unrouted) == 0 {
		return nil
	}
	r := p.notice(unrouted, false).Report
	if p.print != nil {
		return p.print(r)
	}
	for _, cluster := range r.Clusters {
		byFate := map[string][]string{}
		for _, f := range cluster.Findings {
			fate := string(f.Verdict)
			if f.Outcome == report.Deleted {
				fate = string(f.Outcome)
			}
			byFate[fate] = append(byFate[fate], f.ID)
		}
		p.log().Info("notice", "scope", cluster.Scope.String(), "cluster", cluster.ID, "state", cluster.State, "delete_after", cluster.DeleteAfter, "findings", byFate)
	}
	return nil
}

// noteDelivery counts a deletion as announced once every prompt route has the notice or, where there
// are only digests, once they have.
func (p *post) noteDelivery(c, sentFor *cases.Case) {
	c.Unsent.Sent, c.Unsent.Error = append(c.Unsent.Sent, p.sent[c.Key]...), ""
	if err := p.failed[c.Key]; err != nil {
		c.Unsent.Error = collect.Cause(err)
	}
	prompt, promptPending, pending := false, false, false
	for _, route := range p.Routes {
		if wants(route, c) {
			lacks := !slices.Contains(c.Unsent.Sent, route.Name)
			prompt, promptPending, pending = prompt || !route.Digest, promptPending || lacks && !route.Digest, pending || lacks
		}
	}
	if sentFor.Unsent.Announces && (!pending || prompt && !promptPending) {
		now := p.now()
		for _, f := range sentFor.Report.Findings {
			if leftover := c.Leftovers[f.ID]; f.Verdict == report.Delete && f.UID == leftover.UID && leftover.Told == toldDoomed && leftover.Announced.IsZero() {
				leftover.Announced, leftover.Promised = now, now.Add(time.Duration(sentFor.Unsent.WaitSeconds)*time.Second)
				c.Leftovers[f.ID] = leftover
			}
		}
	}
	if !pending {
		c.Unsent = nil
	}
}

// deliver sends and settles, and brings the jobs' cases up to date. A route's failure is logged and
// left in the case for the next look; only the store's and the printer's errors are returned.
func (p *post) deliver(ctx context.Context, jobs ...*job) error {
	for _, j := range jobs {
		p.cases = append(p.cases, j.stored)
	}
	if err := p.send(ctx); err != nil {
		p.log().Error("notice not delivered", "cause", err)
	}
	updated, err := p.settle(ctx)
	for _, j := range jobs {
		if c, ok := updated[j.stored.Key]; ok {
			j.stored = c
		}
	}
	return err
}
