#!/usr/bin/env bash
# Installs kube-apiserver and etcd once, and prints the folder whose bin/ holds them.
set -euo pipefail

exec "$(dirname "$0")/conda.sh" kube kubernetes-server=1.34 etcd
