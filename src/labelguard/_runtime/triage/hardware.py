"""Finds out whether a log names a CUDA build that is older than its GPU."""

import re
from dataclasses import dataclass, field

from labelguard._runtime.triage.stream import Line, Window

Version = tuple[int, int]

# Each GPU generation, the first CUDA that supports it, and a pattern for its model names.
# From NVIDIA's "CUDA Toolkit, Driver, and Architecture Matrix". Ada is listed there from 11.8, but it runs
# code that was built for Ampere, so an 11.x build is no evidence against the environment.
GENERATIONS: tuple[tuple[str, Version, bytes], ...] = (
    (
        "Turing",
        (10, 0),
        rb"rtx\W?20[6-8]0|20[6-8]0 ?ti|gtx\W?16[3-6]0|titan rtx|quadro rtx|(?:tesla|nvidia|gpu)\W+t4\b",
    ),
    (
        "Ampere",
        (11, 0),
        rb"rtx\W?30[5-9]0|30[6-9]0 ?ti|rtx\W?a\d[05]00|\ba[18]00\b|(?:nvidia|gpu)\W+a[134]0g?\b",
    ),
    ("Ada", (11, 0), rb"rtx\W?40[5-9]0|(?:nvidia|gpu)\W+l40?s?\b"),
    ("Hopper", (11, 8), rb"\bg?h[128]00\b"),
    ("Blackwell", (12, 8), rb"rtx\W?50[5-9]0|(?:nvidia|gpu)\W+g?b[12]00\b"),
)
# Each of those names leaves one of these in a window's outline. The patterns run only where one occurs.
_GPU_HINTS = re.compile(rb"rtx|gtx|0000 ?ti|\b(?:[tal]|g?[bh])0")

_REST_OF_A_PATH = re.compile(rb"[\w-]{0,40}(?:\.[a-z]|[/\\])")
# A toolkit that is set up for compiling. A framework brings its own CUDA all the same.
_COMPILERS_HOME = re.compile(rb"cuda_(?:home|path)[^\r\n]*\Z")

# The CUDA that the framework was built with, as in `+cu102`.
_FRAMEWORK_BUILD = re.compile(
    rb"(?:\+cu|cuda used to build pytorch\W+|version\.cuda\W+|cudatoolkit\W+)(1\d|[7-9])\.?(\d)"
)
_BUILD_HINTS = (b"+cu", b"cuda used", b"version.cuda", b"cudatoolkit")
# Any other mention of a CUDA version, with or without its minor number.
_TOOLKIT = re.compile(
    rb"cuda(?: ?(?:runtime|toolkit))?(?:\W?version)?"
    rb"(?:[^\w\n]{0,6}v?(1\d|[7-9])\.(\d)| ?(1\d|[7-9])\b(?![.:]\d))"
)
# In an outline: any CUDA but a device's name, such as cuda:0, which many logs print on each line.
_TOOLKIT_HINT = re.compile(rb"cuda(?!:0(?!0?\.))")
# Stands for a minor number that the log does not give. It compares as later than any real one.
_ANY_MINOR = 99


@dataclass
class Hardware:
    """The GPU generations and CUDA versions in a log, each with the line that first names it."""

    gpus: dict[tuple[str, Version], Line] = field(default_factory=dict)
    framework_builds: dict[Version, Line] = field(default_factory=dict)
    toolkits: dict[Version, Line] = field(default_factory=dict)

    def read(self, window: Window) -> None:
        """Record the GPUs and CUDA versions that one window of the log names."""
        if _GPU_HINTS.search(window.outline):
            self._record_gpus(window)
        if any(map(window.may_hold, _BUILD_HINTS)):
            _record_versions(window, _FRAMEWORK_BUILD, self.framework_builds)
        if _TOOLKIT_HINT.search(window.outline):
            _record_versions(window, _TOOLKIT, self.toolkits)

    def _record_gpus(self, window: Window) -> None:
        for name, needed, pattern in GENERATIONS:
            if (name, needed) in self.gpus:
                continue
            matches = re.finditer(pattern, window.lowered)
            if match := next((one for one in matches if not _is_in_a_path(window.lowered, one)), None):
                self.gpus[name, needed] = window.line_at(match)

    def mismatch(self) -> tuple[str, list[Line]] | None:
        """Return a reason and its lines if the newest CUDA is too old for the newest GPU, or else None."""
        # The build that the framework carries counts for more than a toolkit that is merely installed.
        builds = self.framework_builds or self.toolkits
        if not builds or not self.gpus:
            return None
        name, needed = max(self.gpus, key=lambda gpu: gpu[1])
        build = max(builds)
        if build >= needed:
            return None
        reason = (
            f"{name} GPUs need CUDA {_spelled(needed)} or later, and this run has CUDA {_spelled(build)}."
        )
        return reason, [self.gpus[name, needed], builds[build]]


def _is_in_a_path(text: bytes, match: re.Match[bytes]) -> bool:
    """True for the name of a file or a folder, such as A100.png."""
    return text.endswith((b"/", b"\\"), 0, match.start()) or bool(_REST_OF_A_PATH.match(text, match.end()))


def _record_versions(window: Window, pattern: re.Pattern[bytes], found: dict[Version, Line]) -> None:
    """Add to `found` each new CUDA version that the pattern matches in the window."""
    for match in pattern.finditer(window.lowered):
        version = _matched_version(match)
        if version not in found and window.is_whole(match) and _may_be_in_use(window.lowered, match):
            found[version] = window.line_at(match)


def _matched_version(match: re.Match[bytes]) -> Version:
    numbers = [int(group) for group in match.groups() if group]
    if len(numbers) == 1:
        return numbers[0], _ANY_MINOR
    return numbers[0], numbers[1]


def _spelled(version: Version) -> str:
    major, minor = version
    if minor == _ANY_MINOR:
        return str(major)
    return f"{major}.{minor}"


def _may_be_in_use(text: bytes, match: re.Match[bytes]) -> bool:
    """False for a compiler's version, and for that in the header of nvidia-smi.

    That header shows the newest CUDA that the driver allows, not the one in use.
    """
    before = text[max(0, match.start() - 40) : match.start()]
    after = text[match.end() : match.end() + 20]
    return not (b"driver version" in before and b"|" in after) and not _COMPILERS_HOME.search(before)
