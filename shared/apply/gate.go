package apply

import "time"

// freshFor is how long one answer of the guard lets deletes start.
const freshFor = 2 * time.Second

// gate shares the guard's answers among the steps, so that a round costs one look and not one a step.
type gate struct {
	// turn is a lock that can be waited for together with the context.
	turn  chan struct{}
	round int
	asked time.Time
}

// cleared reports whether a delete of the round may start now.
func (r *run) cleared(round int) bool {
	g := &r.gate
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-r.ctx.Done():
	}
	if r.ctx.Err() != nil {
		return false
	}
	if round > g.round || time.Since(g.asked) > freshFor {
		if err := r.Guard(r.ctx); err != nil {
			r.stop(err)
			return false
		}
		g.round, g.asked = max(g.round, round), time.Now()
	}
	return r.ctx.Err() == nil
}
