#!/usr/bin/env bash
# Write constraints.txt from what .venv holds. Run it after changing a dependency and passing the tests.
set -euo pipefail
cd "$(dirname "$0")/.."
# soupsieve is left free, since its latest needs a later Python 3.11 than Debian 12 has.
{
  echo "# The versions that run.sh and test.sh install. Made by scripts/pin.sh."
  .venv/bin/python -m pip list --format freeze --exclude-editable --exclude pip --exclude setuptools --exclude soupsieve | sed 's/+.*//'
} > constraints.txt
