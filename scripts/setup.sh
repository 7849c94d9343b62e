#!/usr/bin/env bash
# Make .venv and install Trimtab into it, with the extra named by $1. Does nothing if that is done already.
set -euo pipefail
cd "$(dirname "$0")/.."
exec >&2

stamp=".venv/installed-${1:-base}"
wanted=$(pwd | cat - pyproject.toml constraints.txt | cksum)
for done in "$stamp" .venv/installed-dev; do  # dev includes every extra that a command needs
  [ "$(cat "$done" 2>/dev/null)" != "$wanted" ] || exit 0
done

if [ ! -x .venv/bin/pip ]; then
  python=${PYTHON:-python3}
  "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Trimtab needs Python 3.11 or later. Set PYTHON to one.")'
  "$python" -m venv .venv
fi
echo "Installing into .venv. The first time takes a few minutes."
.venv/bin/python -m pip install --quiet --constraint constraints.txt torch  # first, so that nothing picks another build
.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable ".${1:+[$1]}"
echo "$wanted" > "$stamp"
