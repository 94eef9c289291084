#!/usr/bin/env bash
# Installs moto once, from conda-forge or else from pip, and prints the folder that holds bin/python.
set -euo pipefail

version=5.1.22
if command -v micromamba >/dev/null || command -v mamba >/dev/null || command -v conda >/dev/null; then
  exec "$(dirname "$0")/conda.sh" moto "moto=$version" flask flask-cors jsonpath-ng
fi

cache=${FLOTSAM_RIGS:-${XDG_CACHE_HOME:-$HOME/.cache}/flotsam-rigs}
env=$cache/moto-pip
mkdir -p "$cache"
if command -v flock >/dev/null; then
  exec 9>"$env.lock"
  flock 9
fi
if [ "$(cat "$env/.version" 2>/dev/null)" != "$version" ]; then
  rm -rf "$env"
  python3 -m venv "$env" >&2
  "$env/bin/pip" install -q "moto[server]==$version" >&2
  echo "$version" >"$env/.version"
fi
echo "$env"
