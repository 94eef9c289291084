#!/usr/bin/env bash
# Finds Chromium or Chrome, or installs Debian's, and prints a folder that holds it as bin/chromium.
# FLOTSAM_CHROMIUM names a browser that is not on PATH.
set -euo pipefail

folder=${FLOTSAM_RIGS:-${XDG_CACHE_HOME:-$HOME/.cache}/flotsam-rigs}/chromium
mkdir -p "$folder/bin"
if command -v flock >/dev/null; then
  exec 9>"$folder.lock"
  flock 9
fi

find_browser() {
  if [ -n "${FLOTSAM_CHROMIUM:-}" ]; then
    command -v "$FLOTSAM_CHROMIUM" && return
    echo "FLOTSAM_CHROMIUM names no program: $FLOTSAM_CHROMIUM" >&2
    exit 1
  fi
  for name in chromium chromium-browser google-chrome "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
    command -v "$name" && return
  done
  return 0
}

browser=$(find_browser)
if [ -z "$browser" ]; then
  if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
    echo "the report's tests need Chromium: install it (on Debian, sudo apt-get install chromium) or set FLOTSAM_CHROMIUM" >&2
    exit 1
  fi
  # Another rig may be installing too, so wait for the package lock.
  apt-get -qq update >&2 || true
  DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=600 install --no-install-recommends \
    chromium fonts-liberation fonts-dejavu-core >&2
  browser=$(command -v chromium)
fi

# A script, not a link: Chrome on macOS finds its own files by the path that it was started with.
printf '#!/usr/bin/env bash\nexec %q "$@"\n' "$browser" >"$folder/bin/chromium.new"
chmod +x "$folder/bin/chromium.new"
mv "$folder/bin/chromium.new" "$folder/bin/chromium"
echo "$folder"
