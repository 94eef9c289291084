#!/usr/bin/env bash
# Runs every fuzz test in turn, since `go test -fuzz` takes one at a time.
#   fuzz.sh [TIME FOR EACH]
set -euo pipefail
cd "$(dirname "$0")/.."

grep -rEo --include='*_test.go' '^func Fuzz[A-Za-z0-9_]*' . | sort | while IFS=: read -r file found; do
  name=${found#func }
  echo "== $(dirname "$file") $name"
  go test -run '^$' -fuzz "^$name\$" -fuzztime "${1:-20s}" -fuzzminimizetime 5x "$(dirname "$file")"
done
