package cases

import (
	"context"
	"errors"
	"fmt"

	"github.com/flotsam/flotsam/shared/inventory"
	"github.com/flotsam/flotsam/shared/report"
	"github.com/flotsam/flotsam/shared/store"
)

// Run is an audit that has fanned out, one invocation a scope. It lasts until its report is sent.
type Run struct {
	Version int               `json:"version"`
	Scopes  []inventory.Scope `json:"scopes"`
	// Gaps are the sets of scopes that could not even be listed.
	Gaps []report.Gap `json:"gaps,omitempty"`
	// Claimed is set by the one invocation that combines the report.
	Claimed bool `json:"claimed,omitempty"`
}

func runPrefix(id string) string { return "runs/" + slug(id) + "/" }

func runKey(id string) string { return runPrefix(id) + "run.json" }

func partKey(id string, scope inventory.Scope) string {
	return runPrefix(id) + "scopes/" + scopeSlug(scope) + ".json"
}

// StartRun records which scopes a run waits for. A run that has started already is left as it is.
func (b *Book) StartRun(ctx context.Context, id string, run Run) error {
	_, err := update(ctx, b.store, runKey(id), func(stored *Run, exists bool) error {
		if exists {
			return ErrSkip
		}
		*stored, stored.Version = run, Version
		return nil
	})
	return err
}

// AddPart stores one scope's report. It returns the run if this was the last part and the
// caller is the one to combine them, and otherwise nil.
func (b *Book) AddPart(ctx context.Context, id string, scope inventory.Scope, part *report.Report) (*Run, error) {
	if run, err := b.Run(ctx, id); run == nil {
		return nil, err
	}
	_, err := update(ctx, b.store, partKey(id, scope), func(stored *report.Report, _ bool) error {
		*stored = *part
		return nil
	})
	if err != nil {
		return nil, err
	}
	parts, err := b.store.List(ctx, runPrefix(id)+"scopes/")
	if err != nil {
		return nil, fmt.Errorf("listing the parts of audit %s: %w", id, err)
	}
	won := false
	run, err := update(ctx, b.store, runKey(id), func(run *Run, exists bool) error {
		if won = exists && !run.Claimed && len(parts) >= len(run.Scopes); !won {
			return ErrSkip
		}
		run.Claimed = true
		return nil
	})
	if err != nil || !won {
		return nil, err
	}
	return run, nil
}

// Run returns the run, or nil when it has ended.
func (b *Book) Run(ctx context.Context, id string) (*Run, error) {
	run, _, _, err := read[Run](ctx, b.store, runKey(id))
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return run, nil
}

// Part returns one scope's report. The error is store.ErrNotFound when the scope has not answered.
func (b *Book) Part(ctx context.Context, id string, scope inventory.Scope) (*report.Report, error) {
	part, _, _, err := read[report.Report](ctx, b.store, partKey(id, scope))
	return part, err
}

// EndRun removes the run and its parts.
func (b *Book) EndRun(ctx context.Context, id string) error {
	keys, err := b.store.List(ctx, runPrefix(id))
	for _, key := range keys {
		err = errors.Join(err, remove(ctx, b.store, key))
	}
	return err
}
