#!/usr/bin/env bash
# With no arguments: index the bundled sample and serve it. With some: run `trimtab ARGS...`.
set -euo pipefail
root=$(cd "$(dirname "$0")" && pwd)

case "$* " in
  "eval "* | "bench "*) "$root/scripts/setup.sh" eval ;;
  "node "* | "index "*"--ray "*) "$root/scripts/setup.sh" cluster ;;
  *) "$root/scripts/setup.sh" ;;
esac
[ -z "${TRIMTAB_DATABASE_URL:-}" ] || "$root/scripts/setup.sh" postgres

trimtab="$root/.venv/bin/trimtab"
if [ $# -eq 0 ]; then
  "$trimtab" index --sample --collection sample >&2
  set -- serve
fi
exec "$trimtab" "$@"
