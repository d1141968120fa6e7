"""Fails unless the installed labelguard has its C extensions and its presets, and finds a bad mask."""

import importlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image


def labelguard(*arguments: str, status: int) -> str:
    """Run the installed command, and return its output."""
    done = subprocess.run(["labelguard", *arguments], stdout=subprocess.PIPE, encoding="utf-8", check=False)
    if done.returncode != status:
        sys.exit(f"labelguard {arguments[0]} exited with {done.returncode}, not {status}:\n{done.stdout}")
    return done.stdout


def main() -> None:
    # The extensions are optional, so a build whose compiler fails still gives a wheel.
    version = labelguard("--version", status=0).strip()
    if "C fast path" not in version:
        sys.exit(f"the wheel lacks its C extension: {version}")
    if os.name != "nt":
        importlib.import_module("labelguard._storage._stamps")

    with tempfile.TemporaryDirectory() as folder:
        mask = Image.new("L", (40, 24), 0)
        mask.paste(99, (0, 0, 20, 24))
        mask.save(Path(folder, "bad.png"))
        flags = ["--config", "cityscapes.yaml", "--no-cache", "--format", "json"]
        report = json.loads(labelguard("scan", folder, *flags, status=1))
    if not any(str(finding["path"]).endswith("bad.png") for finding in report["findings"]):
        sys.exit("the scan did not name the bad mask")
    print(version)


if __name__ == "__main__":
    main()
