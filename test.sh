#!/usr/bin/env bash
# Set up .venv, then lint, type-check and test. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")"
scripts/setup.sh dev
export PATH="$PWD/.venv/bin:$PATH"

ruff check .
ruff format --check .
lint-imports
mypy
pytest "$@"
