#!/bin/sh
# Fuzzes PNG reading under AddressSanitizer and UBSan: sh fuzz/run.sh SECONDS
# Needs clang, and a Python with atheris and labelguard's development tools. Finds land in the working directory.
set -eu
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$checkout/src/labelguard" "$work/"
extension=$work/labelguard/_rasters/_unfilter
rm -f "$extension".*.so
clang -shared -fPIC -O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all \
    -I"$(python -c 'import sysconfig; print(sysconfig.get_path("include"))')" "$extension.c" -o "$extension.abi3.so"
PYTHONPATH=$checkout/src:$checkout/tests python - "$work/corpus" <<'SEEDS'
import sys
from pngs import KINDS, make_png
from support import write

for seed, kind in enumerate(KINDS * 4):
    write(f"{sys.argv[1]}/{seed}.png", make_png(seed, *kind, 5 + 2 * seed, 6, 1 + seed % 9, 1 + seed % 3))
    write(f"{sys.argv[1]}/{seed}.rows", bytes([seed, 40 + seed]) + bytes(range(seed)) + bytes(300))
SEEDS
# Python's own allocator would hide an overrun inside its pools.
PYTHONMALLOC=malloc PYTHONPATH=$work ASAN_OPTIONS=detect_leaks=0 \
    LD_PRELOAD=$(python -c 'import atheris; print(atheris.path())')/asan_with_fuzzer.so \
    python "$checkout/fuzz/fuzz_png.py" "$work/corpus" -max_total_time="${1:-600}" -max_len=4096
