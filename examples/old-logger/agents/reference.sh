#!/bin/sh
set -e
# Version 22 refuses names such as rl11-field, which earlier ones sorted.
pip install --quiet 'packaging==21.3'
apt-get update -qq
apt-get install -y -qq bc
python calibrate.py readings.csv
