package config

import (
	"regexp"
	"strings"

	"github.com/flotsam/flotsam/shared/inventory"
)

// Selects reports whether the cluster may be acted on.
func (s Selection) Selects(cluster string) bool {
	return !Matches(s.Exclude, cluster) && (len(s.Include) == 0 || Matches(s.Include, cluster))
}

// Matches reports whether any pattern matches the whole cluster ID, in any letter case.
func Matches(patterns []string, cluster string) bool {
	for _, pattern := range patterns {
		expression := "(?is)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$"
		if matched, _ := regexp.MatchString(expression, cluster); matched {
			return true
		}
	}
	return false
}

// For returns the settings of one scope, from the entry that names it most exactly.
// It reports false when no entry covers the scope.
func (c *Config) For(scope inventory.Scope) (Scope, bool) {
	var best Scope
	bestRank := 0
	for _, entry := range c.Scopes {
		if rank := entry.rank(scope); rank > bestRank {
			best, bestRank = entry, rank
		}
	}
	if best.Organization || best.Folder != "" {
		best.Mode = Report
	}
	best.Scope, best.AllRegions, best.Organization, best.Folder = scope, false, false, ""
	return best, bestRank > 0
}

// rank is zero when the entry does not cover the scope, and higher the more exactly it names it.
func (s Scope) rank(scope inventory.Scope) int {
	if s.Cloud != scope.Cloud {
		return 0
	}
	rank := 1
	switch {
	case s.Account != "" && !strings.EqualFold(s.Account, scope.Account):
		return 0
	case s.Account != "":
		rank += 4
	case !s.Organization && s.Folder == "":
		rank += 2
	}
	switch {
	case s.Region != "" && s.Region != scope.Region:
		return 0
	case s.Region != "":
		rank++
	}
	return rank
}
