#!/usr/bin/env bash
# Installs mailpit, a real SMTP server with an API to read its mail, and prints the folder that holds bin/mailpit.
set -euo pipefail
exec "$(dirname "$0")/conda.sh" mailpit mailpit=1.30.1
