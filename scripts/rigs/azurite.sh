#!/usr/bin/env bash
# Installs Azurite, Microsoft's emulator of Azure Storage, once, and prints its folder.
set -euo pipefail

version=3.35.0
cache=${FLOTSAM_RIGS:-${XDG_CACHE_HOME:-$HOME/.cache}/flotsam-rigs}
folder=$cache/azurite-$version
mkdir -p "$cache"
if command -v flock >/dev/null; then
  exec 9>"$folder.lock"
  flock 9
fi

if [ ! -e "$folder/.installed" ]; then
  command -v npm >/dev/null || {
    echo "installing Azurite needs Node.js 20 or later, with npm on PATH" >&2
    exit 1
  }
  rm -rf "$folder"
  mkdir -p "$folder"
  npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund --loglevel=error "azurite@$version" >&2
  touch "$folder/.installed"
fi
echo "$folder"
