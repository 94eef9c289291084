// Package armid takes Resource Manager IDs apart. Azure ignores their case, so they are folded first.
package armid

import "strings"

// The types of the managed clusters.
const (
	AKS = "microsoft.containerservice/managedclusters"
	ARO = "microsoft.redhatopenshift/openshiftclusters"
)

// The number of segments in the ID of a subscription, a group and a top-level resource.
const (
	subscriptionDepth = 2
	groupDepth        = 4
	resourceDepth     = 8
)

// Fold gives the one spelling of an ID. Every other function takes a folded ID.
func Fold(id string) string { return strings.ToLower(strings.TrimSuffix(id, "/")) }

func segments(id string) []string { return strings.Split(strings.TrimPrefix(id, "/"), "/") }

func prefix(id string, depth int) string {
	parts := segments(id)
	if len(parts) < depth || parts[0] != "subscriptions" || depth >= groupDepth && parts[2] != "resourcegroups" {
		return ""
	}
	return "/" + strings.Join(parts[:depth], "/")
}

// Subscription returns the ID of the subscription that the ID is in, or "".
func Subscription(id string) string { return prefix(id, subscriptionDepth) }

// Group returns the ID of the resource group that the ID is, or is in, or "".
func Group(id string) string { return prefix(id, groupDepth) }

// Top returns the ID of the top-level resource that the ID is, or is in, or "".
func Top(id string) string { return prefix(id, resourceDepth) }

// Child returns the ID of the top-level resource's child that the ID is, or is in, or "".
func Child(id string) string { return prefix(id, resourceDepth+2) }

// Name returns the last segment.
func Name(id string) string { return id[strings.LastIndexByte(id, '/')+1:] }

// Type returns a type such as microsoft.network/virtualnetworks/subnets, or "".
func Type(id string) string {
	parts := segments(id)
	if len(parts)%2 != 0 {
		return ""
	}
	kind := ""
	for i := 0; i < len(parts); i += 2 {
		if parts[i] == "providers" {
			kind = parts[i+1]
		} else if kind != "" {
			kind += "/" + parts[i]
		}
	}
	if kind == "" && id == Group(id) {
		return "microsoft.resources/subscriptions/resourcegroups"
	}
	return kind
}

// Lineage returns the ID and then each ID above it, up to the subscription's.
func Lineage(id string) []string {
	lineage := []string{id}
	for parts := segments(id); len(parts) > subscriptionDepth+1; {
		parts = parts[:len(parts)-2]
		lineage = append(lineage, "/"+strings.Join(parts, "/"))
	}
	return lineage
}

// Cluster returns "group/name" if the ID is exactly that of an AKS or ARO cluster.
func Cluster(id string) (string, bool) {
	if kind := Type(id); id != Top(id) || kind != AKS && kind != ARO || strings.Contains(id, "//") {
		return "", false
	}
	return Name(Group(id)) + "/" + Name(id), true
}
