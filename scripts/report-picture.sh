#!/usr/bin/env bash
# Remakes docs/report.png from the demo's HTML report.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
go run -ldflags="-s -w" ./cmd/flotsam demo -o html >"$work/report.html" 2>"$work/log" || {
  cat "$work/log" >&2
  exit 1
}

flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update
  --disable-sync --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$work/profile" --hide-scrollbars
  "--window-size=1200,1425" --force-device-scale-factor=1.5 --run-all-compositor-stages-before-draw --virtual-time-budget=5000)
if [ "$(id -u)" = 0 ]; then
  flags+=(--no-sandbox)
fi
"$(scripts/rigs/chromium.sh)/bin/chromium" "${flags[@]}" --screenshot="$PWD/docs/report.png" "file://$work/report.html"
