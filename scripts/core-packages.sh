#!/usr/bin/env bash
# Prints the packages that have tests and, with those tests, import no cloud's or Kubernetes' SDK.
set -euo pipefail
cd "$(dirname "$0")/.."

sdk='github.com/aws/|github.com/Azure/|cloud.google.com/|google.golang.org/api/|github.com/gophercloud/|k8s.io/'
go list -test -f '{{.ImportPath}} {{join .Deps " "}}' ./... |
  grep -Ev " ($sdk)" |
  sed -n 's/^\([^ ]*\)\.test .*/\1/p'
