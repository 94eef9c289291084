package hosting

import (
	"context"
	"errors"
	"strings"

	"github.com/flotsam/flotsam/shared/cloud/azure/internal/armid"
	"github.com/flotsam/flotsam/shared/trigger"
)

// Engine is the part of the engine that messages reach.
type Engine interface {
	Open(context.Context, trigger.Deletion) error
	Handle(context.Context, trigger.Message) error
}

// Dispatch acts on one message of the work queue: Flotsam's own, a pipeline's, or Event Grid's.
func Dispatch(ctx context.Context, engine Engine, data []byte) error {
	message, messageErr := trigger.ParseMessage(data)
	if messageErr == nil {
		return engine.Handle(ctx, folded(message))
	}
	var head struct{ Type trigger.Type }
	if trigger.Decode(data, &head) == nil && head.Type != "" && !errors.Is(messageErr, trigger.ErrIgnored) {
		return messageErr
	}
	n, unused := parse(data)
	var errs []error
	for _, deletion := range n.deletions {
		errs = append(errs, engine.Open(ctx, deletion))
	}
	for _, scope := range n.recheck {
		errs = append(errs, engine.Handle(ctx, trigger.Message{Type: trigger.AuditScope, Scope: scope}))
	}
	// An error that deserves a retry must not be hidden by one that does not.
	for _, err := range errs {
		if err != nil && !Final(err) {
			return err
		}
	}
	return errors.Join(append(errs, unused)...)
}

// folded lets a pipeline spell a cluster as Azure does: in any case, or by its Resource Manager ID.
func folded(m trigger.Message) trigger.Message {
	id := armid.Fold(m.Cluster)
	m.Cluster, m.Account = id, strings.ToLower(m.Account)
	if cluster, ok := armid.Cluster(id); ok {
		m.Cluster, m.Account = cluster, armid.Name(armid.Subscription(id))
	}
	return m
}

// Final reports whether delivering the message again would change nothing.
func Final(err error) bool {
	return errors.Is(err, trigger.ErrIgnored) || errors.Is(err, trigger.ErrMalformed)
}
