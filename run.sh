#!/usr/bin/env bash
# With no arguments: index the bundled sample and serve it. With some: run `trimtab ARGS...`.
set -euo pipefail
root=$(cd "$(dirname "$0")" && pwd)

case "${1:-}" in
  eval | bench) "$root/scripts/setup.sh" eval ;;
  *) "$root/scripts/setup.sh" ;;
esac

trimtab="$root/.venv/bin/trimtab"
if [ $# -eq 0 ]; then
  "$trimtab" index --sample --collection sample >&2
  set -- serve
fi
exec "$trimtab" "$@"
