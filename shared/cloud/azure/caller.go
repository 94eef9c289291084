package azure

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
)

const subscriptionsVersion = "2022-12-01"

// caller is who the access token says we are.
type caller struct {
	Object      string `json:"oid"`
	User        string `json:"upn"`
	Application string `json:"appid"`
}

// callerOf reads a token's claims. Tokens may be opaque, which leaves the caller unknown.
func callerOf(token string) (who caller) {
	if parts := strings.Split(token, "."); len(parts) == 3 {
		if claims, err := base64.RawURLEncoding.DecodeString(parts[1]); err == nil && json.Unmarshal(claims, &who) == nil {
			return who
		}
	}
	return caller{}
}

func (c caller) String() string {
	if c.User == "" && c.Application != "" {
		return "application " + c.Application
	}
	return cmp.Or(c.User, "the bearer of an access token")
}

var subscriptionShape = regexp.MustCompile(`^[a-z0-9-]+$`)

func (c *client) findSubscription(ctx context.Context, wanted string) (string, error) {
	type subscription struct {
		ID string `json:"subscriptionId"`
	}
	wanted = strings.ToLower(cmp.Or(wanted, os.Getenv("AZURE_SUBSCRIPTION_ID")))
	if wanted == "" {
		all, err := list[subscription](ctx, c, "/subscriptions", subscriptionsVersion)
		switch {
		case err != nil:
			return "", fmt.Errorf("listing subscriptions: %w", err)
		case len(all) == 0:
			return "", errors.New("the credentials reach no subscription")
		case len(all) > 1:
			return "", fmt.Errorf("the credentials reach %d subscriptions: name one with --subscription", len(all))
		}
		return strings.ToLower(all[0].ID), nil
	}
	if !subscriptionShape.MatchString(wanted) {
		return "", fmt.Errorf("%q is not a subscription's ID", wanted)
	}
	var found subscription
	if err := c.get(ctx, "/subscriptions/"+wanted, subscriptionsVersion, &found); err != nil {
		return "", fmt.Errorf("%s cannot read subscription %s: %w", c.caller, wanted, err)
	}
	if !strings.EqualFold(found.ID, wanted) {
		return "", fmt.Errorf("asked for subscription %s, and the answer is about %q", wanted, found.ID)
	}
	return wanted, nil
}
