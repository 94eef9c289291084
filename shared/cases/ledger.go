package cases

import (
	"context"
	"errors"
	"time"

	"github.com/flotsam/flotsam/shared/inventory"
	"github.com/flotsam/flotsam/shared/store"
)

// Ledger is what is recorded of a scope apart from its cases.
type Ledger struct {
	Version int             `json:"version"`
	Scope   inventory.Scope `json:"scope"`
	// Footprints holds the latest lives of each cluster, oldest first.
	Footprints []inventory.Footprint `json:"footprints,omitempty"`
	// Strays holds the history of each unattributed leftover, by ID.
	Strays map[string]Stray `json:"strays,omitempty"`
	// ToldGaps names the failed reads that the last notice gave.
	ToldGaps []string `json:"toldGaps,omitempty"`
	// UntoldRoutes names the routes that the last notice of strays and gaps did not reach.
	UntoldRoutes []string `json:"untoldRoutes,omitempty"`
}

// Stray is the history of an unattributed leftover.
type Stray struct {
	FirstSeen time.Time `json:"firstSeen"`
	Told      bool      `json:"told,omitempty"`
}

func ledgerKey(scope inventory.Scope) string { return ledgersPrefix + scopeSlug(scope) + ".json" }

// Ledger returns the scope's ledger, which may be empty.
func (b *Book) Ledger(ctx context.Context, scope inventory.Scope) (*Ledger, error) {
	ledger, _, _, err := read[Ledger](ctx, b.store, ledgerKey(scope))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	return ledger, nil
}

// UpdateLedger changes the scope's ledger with compare-and-swap, so change may run more than once.
func (b *Book) UpdateLedger(ctx context.Context, scope inventory.Scope, change func(*Ledger)) (*Ledger, error) {
	return update(ctx, b.store, ledgerKey(scope), func(l *Ledger, _ bool) error {
		l.Version, l.Scope = Version, scope
		change(l)
		return nil
	})
}
