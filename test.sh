#!/usr/bin/env bash
# Set up .venv, then lint, type-check and test. With `cluster` first: the tests on PostgreSQL and Ray instead.
# Other arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")"
scripts/setup.sh dev
export PATH="$PWD/.venv/bin:$PATH"

if [ "${1:-}" = cluster ]; then
  shift
  { command -v pg_ctl && command -v ip; } > /dev/null || scripts/debian.sh postgresql iproute2
  python -m tests.cluster.models # while there is still a network
  HF_HUB_OFFLINE=1 exec scripts/isolated.sh pytest -m cluster "$@"
fi

ruff check .
ruff format --check .
lint-imports
mypy
pytest "$@"
