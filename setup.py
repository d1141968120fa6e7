"""What pyproject.toml cannot say: presets from outside the source tree, and optional C extensions."""

import os
import sysconfig

from setuptools import Extension, find_packages, setup

# Free-threaded builds have no stable ABI.
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")

# Without a compiler, labelguard installs all the same, and gives the same answers more slowly.
EXTENSIONS = ["_rasters._unfilter"] if os.name == "nt" else ["_rasters._unfilter", "_storage._stamps"]

setup(
    packages=[*find_packages("src"), "labelguard._presets"],
    package_dir={"": "src", "labelguard._presets": "configs"},
    package_data={"": ["py.typed", "*.pyi", "*.yaml", "templates/*"]},
    ext_modules=[
        Extension(
            f"labelguard.{name}",
            [f"src/labelguard/{name.replace('.', '/')}.c"],
            define_macros=[("Py_LIMITED_API", "0x030A0000")] if STABLE_ABI else [],
            py_limited_api=STABLE_ABI,
            optional=True,
        )
        for name in EXTENSIONS
    ],
    options={"bdist_wheel": {"py_limited_api": "cp310"}} if STABLE_ABI else {},
)
