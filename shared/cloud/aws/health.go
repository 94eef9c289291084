package aws

import (
	"cmp"
	"context"
	"net/netip"
	"slices"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
)

// healthReads find the targets that still answer behind what might be deleted.
func (l *linker) healthReads(ctx context.Context) (reads []func() (change, error)) {
	holderOf := l.addressHolders()
	for _, group := range l.byKind[kindTargetGroup] {
		served := append(l.balancersOf(group), group)
		// A stranger's group can hold a cluster's application balancer as its target.
		frontsBalancer := group.Facts[factTargetType] == string(elbv2types.TargetTypeEnumAlb)
		if !frontsBalancer && !slices.ContainsFunc(served, l.inQuestion) {
			continue
		}
		reads = append(reads, func() (change, error) {
			reply, err := l.elbv2.DescribeTargetHealth(ctx, &elbv2.DescribeTargetHealthInput{TargetGroupArn: &group.ID})
			return func() {
				for _, target := range reply.TargetHealthDescriptions {
					id := text(cmp.Or(target.Target, &elbv2types.TargetDescription{}).Id)
					if frontsBalancer {
						add(&group.Uses, id)
					}
					if mayServe(target.TargetHealth) {
						for _, r := range served {
							add(&r.NeededBy, holderOf(group.Network, id))
						}
					}
				}
			}, err
		})
	}
	for _, lb := range l.byKind[kindClassic] {
		if lb.Facts[factMembers] == "" || !l.inQuestion(lb) {
			continue
		}
		reads = append(reads, func() (change, error) {
			reply, err := l.elb.DescribeInstanceHealth(ctx, &elb.DescribeInstanceHealthInput{LoadBalancerName: new(handle(*lb))})
			return func() {
				for _, instance := range reply.InstanceStates {
					if text(instance.State) == "InService" {
						add(&lb.NeededBy, text(instance.InstanceId))
					}
				}
			}, err
		})
	}
	return reads
}

// mayServe also counts a target whose health is not checked, as is usual for a Lambda function.
func mayServe(health *elbv2types.TargetHealth) bool {
	return health != nil && (health.State == elbv2types.TargetHealthStateEnumHealthy || health.State == elbv2types.TargetHealthStateEnumUnavailable)
}

// addressHolders returns a function that resolves a target's IP address to its interface in a VPC.
// Any other target, and an address that no interface has, stands for itself.
func (l *linker) addressHolders() func(vpc, target string) string {
	holders := map[[2]string]string{}
	for _, card := range l.byKind[kindInterface] {
		for _, address := range facts(card, factIPs) {
			holders[[2]string{card.Network, address}] = card.ID
		}
	}
	return func(vpc, target string) string {
		address, err := netip.ParseAddr(target)
		if err != nil {
			return target
		}
		// AWS delegates prefixes of one length for each family.
		bits := 80
		if address.Is4() {
			bits = 28
		}
		prefix := netip.PrefixFrom(address, bits).Masked()
		return cmp.Or(holders[[2]string{vpc, address.String()}], holders[[2]string{vpc, prefix.String()}], target)
	}
}
