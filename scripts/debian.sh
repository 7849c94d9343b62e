#!/usr/bin/env bash
# Install the Debian packages named, unless they are there already. For a machine that runs the tests.
set -euo pipefail
dpkg --status "$@" > /dev/null 2>&1 && exit 0
as_root=$([ "$(id -u)" = 0 ] || echo sudo)
$as_root apt-get update --quiet=2
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install --quiet=2 --yes --no-install-recommends "$@" > /dev/null
