"""Prints the lower bounds of the installed labelguard's dependencies as pins, for testing at them.

The arguments name the extras to include.
"""

import re
import sys
from importlib.metadata import metadata, requires


def main(extras: list[str]) -> None:
    unknown = set(extras) - set(metadata("labelguard").get_all("Provides-Extra", []))
    if unknown:
        sys.exit(f"labelguard has no such extra: {', '.join(sorted(unknown))}")
    for line in requires("labelguard") or ():
        requirement, _, marker = line.partition(";")
        extra = re.search(r'extra == "(.+?)"', marker)
        if extra and extra[1] not in extras:
            continue
        if ">=" not in requirement:
            sys.exit(f"{requirement} has no lower bound")
        print(requirement.replace(">=", "=="))


if __name__ == "__main__":
    main(sys.argv[1:])
