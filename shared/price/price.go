// Package price estimates monthly costs from a dated table of list prices.
package price

import (
	"maps"
	"math"

	"github.com/flotsam/flotsam/shared/inventory"
)

// AsOf dates the built-in prices.
const AsOf = "2026-08"

// Table maps an item, such as "aws/volume/gp3", to US dollars for one unit and a month of 730 hours.
type Table map[string]float64

// With returns the built-in table with the user's overrides.
// OpenStack has no list prices: its items are unpriced until a user prices them.
func With(overrides map[string]float64) Table {
	table := Table{}
	for _, prices := range []Table{aws, gcp, azure, overrides} {
		maps.Copy(table, prices)
	}
	return table
}

// Monthly estimates what the resource costs. It returns nil when any charge has no price.
func (t Table) Monthly(r *inventory.Resource) *float64 {
	if len(r.Charges) == 0 && !r.Free {
		return nil
	}
	total := 0.0
	for _, charge := range r.Charges {
		unit, ok := t[charge.Item]
		if !ok {
			return nil
		}
		total += unit * charge.Quantity
	}
	return new(math.Round(total*100) / 100)
}
