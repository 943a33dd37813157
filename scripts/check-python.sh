#!/usr/bin/env bash
# Lints, type-checks and tests the Python package against the service in dist/, which must be built.
set -euo pipefail
cd "$(dirname "$0")/../python"

venv=${XDG_CACHE_HOME:-$HOME/.cache}/donewhen-ci-python
[[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
"$venv/bin/pip" install -q -r requirements-dev.txt -e .

"$venv/bin/ruff" check . ../scripts/try-journal
"$venv/bin/ruff" format --check . ../scripts/try-journal
"$venv/bin/mypy"
"$venv/bin/pytest" -q
