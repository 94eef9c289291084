#!/usr/bin/env bash
# Installs conda-forge packages once, into a cached environment, and prints that environment's folder.
#   conda.sh NAME PACKAGE...
set -euo pipefail

cache=${FLOTSAM_RIGS:-${XDG_CACHE_HOME:-$HOME/.cache}/flotsam-rigs}
env=$cache/$1
shift
mkdir -p "$cache"
if command -v flock >/dev/null; then
  exec 9>"$env.lock"
  flock 9
fi

if [ "$(cat "$env/.packages" 2>/dev/null)" != "$*" ]; then
  installer=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "installing $* needs micromamba, mamba or conda on PATH" >&2
    exit 1
  }
  rm -rf "$env"
  "$installer" create -q -y -p "$env" --override-channels -c conda-forge "$@" >&2
  echo "$*" >"$env/.packages"
fi
echo "$env"
