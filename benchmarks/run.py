"""Prints the table of docs/performance.md: python benchmarks/run.py [CASE...]. Needs Linux."""

import os
import sys
import tempfile

import arrays
import boxes
import changes
import classes
import deep
import masks
import runtime
import scale

CASES = {
    case.__name__: case
    for module in (masks, changes, deep, boxes, classes, arrays, scale, runtime)
    for case in module.CASES
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - CASES.keys():
        sys.exit(f"There is no case {', '.join(unknown)}. The cases are: {', '.join(CASES)}.")
    print("| Work | labelguard | Beside | Ratio |\n|---|---|---|---|")
    for name in sys.argv[1:] or CASES:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            os.environ["LABELGUARD_CACHE_DIR"] = os.path.join(folder, "cache")
            CASES[name]()
            os.chdir("/")
