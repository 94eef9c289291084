package azure

import (
	"context"
	"strings"

	"github.com/flotsam/flotsam/shared/cloud"
	"github.com/flotsam/flotsam/shared/cloud/azure/internal/armid"
	"github.com/flotsam/flotsam/shared/inventory"
)

const (
	identityKind    = "managed-identity"
	assignmentKind  = "role-assignment"
	identityType    = "Microsoft.ManagedIdentity/userAssignedIdentities"
	identityVersion = "2023-01-31"
	// factScope is what a role assignment grants access to.
	factScope = "scope"
)

type principalProperties struct {
	PrincipalID, PrincipalType, ClientID, Scope string
}

func (c *client) identities() kind {
	return declare(c, spec[principalProperties]{
		Kind: cloud.Kind{
			Name: identityKind, Free: true, Command: az("identity", "delete"),
			Permissions: cloud.Permissions{Read: []string{identityType + "/federatedIdentityCredentials/read"}},
		},
		armType: identityType, version: identityVersion,
		describe: func(r *inventory.Resource, _ *document, p *principalProperties) {
			r.UID, r.Aliases = p.PrincipalID, tidy([]string{p.PrincipalID, p.ClientID})
			if p.PrincipalID != "" {
				r.Tokens = []string{principalToken(p.PrincipalID)}
			}
		},
	})
}

// checkFederation doubts an identity that workloads sign in as: nothing in Azure shows where they run.
func (c *client) checkFederation(ctx context.Context, identity *inventory.Resource) error {
	credentials, err := list[struct{ Properties struct{ Issuer string } }](ctx, c, identity.ID+"/federatedIdentityCredentials", identityVersion)
	if len(credentials) > 0 {
		identity.Doubt = "workloads of " + credentials[0].Properties.Issuer + " can sign in as it"
	}
	return unlessGone(err)
}

func (c *client) roleAssignments() kind {
	s := spec[principalProperties]{
		Kind:    cloud.Kind{Name: assignmentKind, Free: true, Independent: true, Command: az("role", "assignment", "delete")},
		armType: "Microsoft.Authorization/roleAssignments", version: accessVersion,
		describe: func(r *inventory.Resource, _ *document, p *principalProperties) {
			r.UID, r.Noun = p.PrincipalID, "role assignment on "+armid.Name(p.Scope)
			setFact(r, factScope, armid.Fold(p.Scope))
			if p.PrincipalType == "ServicePrincipal" {
				r.Signature, r.Quiet = "it grants a role to a managed identity or application", true
				r.Leads = []string{principalToken(p.PrincipalID)}
			}
		},
	}
	k := declare(c, s)
	k.Console = nil
	k.List = func(ctx context.Context, _ cloud.Query) ([]inventory.Resource, error) {
		documents, err := list[document](ctx, c, c.subscription+"/providers/"+s.armType, s.version)
		if err != nil {
			return nil, err
		}
		// The listing includes what is inherited from management groups.
		var own []document
		for _, d := range documents {
			if strings.HasPrefix(armid.Fold(d.ID), c.subscription+"/") {
				own = append(own, d)
			}
		}
		return s.convertAll(own)
	}
	return k
}

// linkAssignment keeps a principal's roles while it stays, and shows those that go with their scope.
func (l *linker) linkAssignment(assignment *inventory.Resource) {
	if scope := l.byID[assignment.Facts[factScope]]; scope != nil && isOwned(scope) {
		assignment.PartOf = scope.ID
		return
	}
	for _, token := range assignment.Leads {
		assignment.NeededBy = tidy(assignment.NeededBy, l.bearers[token])
	}
}
