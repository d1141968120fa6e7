#!/bin/sh
# Installs labelguard and its test tools into .venv, and runs the tests. Further arguments go to pytest.
#   sh scripts/test.sh          under 400 MB; leaves out the tests that need a heavy package, and lists them
#   sh scripts/test.sh --all    also PyTorch, OpenCV, SimpleITK, SciPy, pyarrow, an S3 emulator, trainers' loaders and the linters
set -eu
cd "$(dirname "$0")/.."
extra=dev-light
if [ "${1:-}" = --all ]; then
    extra=dev
    shift
fi
[ -x .venv/bin/pip ] || python3 -m venv .venv
# The tests import a small part of what is installed, so Python compiles each module on first use, and keeps it.
unset PYTHONDONTWRITEBYTECODE
.venv/bin/pip install --quiet --no-compile --disable-pip-version-check --editable ".[$extra]"
if [ "$extra" = dev ]; then
    .venv/bin/pip install --quiet --no-compile --disable-pip-version-check --no-deps -r tests/loaders/requirements.txt
    # Beside the CPU build of PyTorch, torchvision does not import whole, and `transformers` would trip over it.
    [ -d .venv/torchvision ] || .venv/bin/pip install --quiet --no-compile --disable-pip-version-check --no-deps \
        --target .venv/torchvision torchvision==0.28.0
fi
PATH="$PWD/.venv/bin:$PATH" exec pytest --numprocesses auto "$@"
