#!/usr/bin/env bash
# Installs Debian 12's Keystone, Neutron, Octavia and Cinder once, and prints the folder of
# openstack_servers.py, which starts them. The first run needs root, or sudo without a password.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
if ! "$here/openstack_servers.py" installed; then
  if [ "$(id -u)" = 0 ]; then as_root=(); else as_root=(sudo -n); fi
  "${as_root[@]}" flock /var/lock/flotsam-openstack-rig "$here/openstack_servers.py" install
fi
echo "$here"
