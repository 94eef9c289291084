package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flotsam/flotsam/shared/inventory"
)

// KeepTag spares a resource when it has any value but "false".
const KeepTag = "flotsam-keep"

// keepKeys are Flotsam's own keep marker and other janitors', in lower case.
var keepKeys = []string{
	KeepTag, "do-not-delete", "donotdelete", "do_not_delete", "preserve", "cloud-nuke-excluded",
	"janitor.capi.azimuth-cloud.com/keep", "janitor.capi.stackhpc.com/keep",
}

// backupPrefixes start the tag keys of backup tools, which copy a disk's cluster tags to its snapshots.
// Azure and Google Cloud allow no slash or dot in a key, hence the spellings.
var backupPrefixes = []string{"velero.io", "velero-io", "velero_io", "aws:backup:", "aws:dlm:", "dlm:managed"}

// Spared returns the keep marker or backup marker that spares the resource, or "".
func (p *Policy) Spared(r *inventory.Resource) string {
	return cmp.Or(p.keepMarker(r), backupMarker(r))
}

// keepMarker returns the tag that spares the resource, or "".
func (p *Policy) keepMarker(r *inventory.Resource) string {
	return firstTag(r, func(key, value string) bool {
		spares := !strings.EqualFold(strings.TrimSpace(value), "false")
		return spares && slices.Contains(keepKeys, key) || slices.ContainsFunc(p.KeepTags, func(marker string) bool {
			wantKey, wantValue, exact := strings.Cut(marker, "=")
			return strings.EqualFold(wantKey, key) && (exact && strings.EqualFold(wantValue, value) || !exact && spares)
		})
	})
}

// backupMarker says what shows that the resource is a backup, or returns "".
func backupMarker(r *inventory.Resource) string {
	if r.Backup != "" {
		return r.Backup
	}
	return firstTag(r, func(key, _ string) bool {
		return slices.ContainsFunc(backupPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	})
}

// firstTag returns the first matching tag in sorted order, so that a plan is repeatable.
func firstTag(r *inventory.Resource, matches func(foldedKey, value string) bool) string {
	first := ""
	for key, value := range r.Tags {
		if !matches(strings.ToLower(strings.TrimSpace(key)), value) {
			continue
		}
		if tag := "tag " + strings.TrimSuffix(key+"="+value, "="); first == "" || tag < first {
			first = tag
		}
	}
	return first
}

func (p *Policy) isOwn(r *inventory.Resource) bool {
	return slices.ContainsFunc(p.Own, func(own string) bool { return own != "" && (answersTo(r, own) || r.Name == own) })
}

// answersTo reports whether the text is the resource's ID or one of its aliases.
func answersTo(r *inventory.Resource, text string) bool {
	return strings.EqualFold(r.ID, text) || slices.Contains(r.Aliases, text)
}
