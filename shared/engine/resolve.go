package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flotsam/flotsam/shared/inventory"
)

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// resolve turns what a person typed into a cluster ID. A name that could mean several is refused.
func (l *look) resolve(ctx context.Context, typed string) (string, error) {
	ids := l.knownIDs()
	qualified := l.inv.Scope.Cloud == inventory.GCP || l.inv.Scope.Cloud == inventory.Azure
	if qualified && !ids[typed] {
		stored, _, err := l.Cases.List(ctx, l.inv.Scope)
		if err != nil {
			return "", err
		}
		for _, c := range stored {
			ids[c.Cluster] = ids[c.Cluster] || c.Closed.IsZero()
		}
	}
	if ids[typed] {
		return typed, nil
	}
	meant := map[string]bool{}
	for _, nickname := range l.inv.Nicknames {
		if strings.EqualFold(nickname.Name, typed) {
			meant[nickname.Cluster] = true
		}
	}
	// On these clouds an ID is the name behind its location or resource group.
	for id, known := range ids {
		if known && qualified && (strings.EqualFold(id, typed) || strings.EqualFold(id[strings.LastIndex(id, "/")+1:], typed)) {
			meant[id] = true
		}
	}
	switch candidates := sortedKeys(meant); len(candidates) {
	case 0:
		return typed, nil
	case 1:
		return candidates[0], nil
	default:
		return "", fmt.Errorf("%q could mean %s: give one of those as the cluster", typed, strings.Join(candidates, " or "))
	}
}

func (l *look) knownIDs() map[string]bool {
	ids := map[string]bool{}
	for i := range l.inv.Resources {
		for _, claim := range l.inv.Resources[i].Claims {
			ids[claim.Cluster] = true
		}
	}
	for _, record := range l.inv.Clusters {
		ids[record.ID] = true
	}
	for _, tie := range l.inv.Ties {
		ids[tie.Cluster] = true
	}
	for _, footprint := range l.ledger.Footprints {
		ids[footprint.Cluster] = true
	}
	return ids
}

// lookalikes lists the IDs that a cluster name which matched nothing may have been meant as.
func (l *look) lookalikes(typed string) []string {
	const most = 5
	var alike []string
	for _, id := range sortedKeys(l.owners.Clusters) {
		if id != typed && len(alike) < most && (strings.EqualFold(id, typed) || strings.HasPrefix(id, typed+"-") || strings.HasSuffix(id, "-"+typed)) {
			alike = append(alike, id)
		}
	}
	return alike
}
