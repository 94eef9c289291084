package aws

import (
	"context"
	"slices"

	"github.com/flotsam/flotsam/shared/cloud"
	"github.com/flotsam/flotsam/shared/inventory"
)

// linker adds the facts that take more than one listing.
type linker struct {
	*client
	query cloud.Query
	inv   *inventory.Inventory
	// focus holds the IDs of the cluster asked about.
	focus  []string
	living map[string]inventory.Cluster

	all    []*inventory.Resource
	byID   map[string]*inventory.Resource
	byKind map[string][]*inventory.Resource
	// dropped holds the IDs of what was listed only to be linked.
	dropped map[string]bool
}

func (c *client) link(ctx context.Context, q cloud.Query, inv *inventory.Inventory) error {
	l := &linker{
		client: c, query: q, inv: inv, living: map[string]inventory.Cluster{}, dropped: map[string]bool{},
		byID: map[string]*inventory.Resource{}, byKind: map[string][]*inventory.Resource{},
	}
	for i := range inv.Resources {
		r := &inv.Resources[i]
		l.all, l.byKind[r.Kind] = append(l.all, r), append(l.byKind[r.Kind], r)
		if l.dropped[r.ID] = r.Facts[factDeleted] != ""; !l.dropped[r.ID] {
			l.byID[r.ID] = r
		}
	}
	for _, cluster := range inv.Clusters {
		l.living[cluster.ID] = cluster
	}
	l.aliasClusters()
	l.foldIDs()
	l.markNames()
	l.linkMachines()
	l.linkTemplates()
	l.linkVolumes()
	l.linkInterfaces()
	l.linkRoutes()
	l.linkGateways()
	l.linkAddresses()
	l.linkEndpoints()
	l.linkTargetGroups()
	l.linkFileSystems()
	l.linkRecords()
	l.linkRoles()
	l.linkStacks()
	err := l.readDetails(ctx)
	inv.Resources = slices.DeleteFunc(inv.Resources, func(r inventory.Resource) bool { return l.dropped[r.ID] })
	return err
}

// change is what a read of one resource adds to the inventory. Reads run at once; changes do not.
type change func()

// readDetails makes the reads that cost a call for each resource, for what might be deleted.
func (l *linker) readDetails(ctx context.Context) error {
	reads := slices.Concat(l.profileUserReads(ctx), l.lockReads(ctx), l.healthReads(ctx), l.memberReads(ctx))
	changes, err := gather(reads, func(read func() (change, error)) ([]change, error) {
		apply, err := read()
		return []change{apply}, err
	})
	for _, apply := range changes {
		apply()
	}
	return err
}

// inQuestion reports whether a plan made from this inventory could delete the resource.
func (l *linker) inQuestion(r *inventory.Resource) bool {
	ids := owners(r, l.query)
	if len(ids) == 0 {
		return r.Signature != ""
	}
	return slices.ContainsFunc(ids, func(id string) bool {
		return !l.isLiving(r, id) && (l.query.Cluster == "" || slices.Contains(l.focus, id))
	})
}

// isLiving reports that the resource is a living cluster's, and cannot be from an earlier life of its name.
func (l *linker) isLiving(r *inventory.Resource, id string) bool {
	cluster, lives := l.living[id]
	older := !r.Created.IsZero() && r.Created.Before(cluster.Created)
	return lives && !cluster.Deleting && !older && (r.Network == "" || r.Network == cluster.Network)
}

func (l *linker) lockReads(ctx context.Context) (reads []func() (change, error)) {
	locks := map[string]lockReader{kindInstance: l.terminationProtection, kindBalancer: l.deletionProtection, kindBucket: l.objectLock}
	for _, r := range l.all {
		if read := locks[r.Kind]; read != nil && l.inQuestion(r) {
			reads = append(reads, func() (change, error) {
				lock, err := read(ctx, handle(*r))
				return func() { r.Lock = lock }, err
			})
		}
	}
	return reads
}

type lockReader func(ctx context.Context, handle string) (*inventory.Lock, error)

// withLock makes the re-read of one resource fetch the lock that listings leave to linking.
func withLock(read reader, lockOf lockReader) reader {
	return func(ctx context.Context, handle string) ([]inventory.Resource, error) {
		found, err := read(ctx, handle)
		if err == nil && handle != "" && len(found) == 1 {
			found[0].Lock, err = lockOf(ctx, handle)
		}
		return found, err
	}
}
