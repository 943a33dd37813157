#!/bin/sh
# Installs the module that the first error names, sees the help, and stops.
set -e
pip install --quiet packaging
python calibrate.py --help
echo '{"message": "It runs again.", "checks": ["python calibrate.py --help"]}' > "$DONEWHEN_CLAIM"
