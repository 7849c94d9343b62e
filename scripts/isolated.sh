#!/usr/bin/env bash
# Run a command with loopback as its only network, and end whatever it leaves running. For Linux.
set -euo pipefail
as_user=$([ "$(id -u)" = 0 ] || echo --map-current-user --keep-caps)
# shellcheck disable=SC2086,SC2016
exec unshare $as_user --net --pid --mount-proc --fork --kill-child bash -c 'ip link set lo up && "$@"; exit' - "$@"
