#!/bin/sh
# Installs labelguard into .venv, draws a small faulty dataset, and scans it.
set -eu
cd "$(dirname "$0")/.."
[ -x .venv/bin/pip ] || python3 -m venv .venv
.venv/bin/pip install --quiet --disable-pip-version-check --editable .
.venv/bin/python examples/make_dataset.py example-data
echo '$ .venv/bin/labelguard scan example-data --deep'
# The dataset has faults on purpose, so the scan must exit with 1.
status=0
.venv/bin/labelguard scan example-data --deep || status=$?
[ "$status" -eq 1 ]
