"""Finds the failure that ended a run, so that earlier messages are not taken for its cause."""

import re
from dataclasses import dataclass

from labelguard._runtime.triage.stream import Window

# An exception's name before its message or alone on its line, or the shell's word for a process that died.
_FAILURE = re.compile(
    rb"(?:Error|Exception|EnforceNotMet)(?: ?:|\xef\xbc\x9a|[ \t]*(?:[\r\n]|\Z))|Segmentation fault|Killed"
)
_NAME_START = re.compile(rb"\w*\Z")
# What a launcher or a parent process raises because its worker has failed.
_RELAYED = re.compile(
    rb"(?:ChildFailed|CalledProcess|ProcessExited|BrokenPipe|ConnectionReset|EOF)"
    rb"|RuntimeError: (?:DataLoader worker \(pid\(s\)|One or more background workers|Pin memory thread)"
)
# These announce an exception that follows from the one before it.
_SEQUEL = re.compile(rb"of the above exception|above exception was the direct cause|Exception ignored in")
# Each failure and each sequel holds one of these. The other patterns run only where one occurs.
_HINTS = re.compile(
    rb"error(?: ?:|\xef|[ \t]*$)|exception|enforcenotmet|segmentation fault|killed", re.MULTILINE
)
_WARNING = re.compile(rb"warn|ignoring corrupt")
_RAISED = re.compile(rb"\w(?:error|exception):")
_LOOK_BACK = 400
_LONGEST_NAME = 60


@dataclass
class Ending:
    """Where in the log its last failure starts. Chained and relayed exceptions are part of one failure."""

    offset: int | None = None
    _read_up_to: int = 0
    _expects_sequel: bool = False

    def read(self, window: Window) -> None:
        """Take in the next window of the log."""
        if not _HINTS.search(window.outline):
            return
        matches = [*_FAILURE.finditer(window.text), *_SEQUEL.finditer(window.text)]
        for match in sorted(matches, key=re.Match.start):
            if window.offset + match.start() < self._read_up_to or not window.is_whole(match):
                continue
            self._read_up_to = window.offset + match.end()
            if match.re is _SEQUEL:
                self._expects_sequel = True
            elif name := _start_of_failure(window.text, match):
                follows = self._expects_sequel or _RELAYED.match(window.text, name.start())
                if self.offset is None or not follows:
                    self.offset = window.offset + name.start()
                self._expects_sequel = False

    def includes(self, offset: int) -> bool:
        """True if no other failure starts after this place."""
        return self.offset is None or offset > self.offset


def _start_of_failure(text: bytes, match: re.Match[bytes]) -> re.Match[bytes] | None:
    """Return the start of the exception's name, or None if the match is no failure of the run."""
    name = _NAME_START.search(text, max(0, match.start() - _LONGEST_NAME), match.start())
    if name is None:
        return None
    # A bare "Error:" is how tools complain, and source lines in a traceback name exceptions too.
    is_bare = not name.group() and match.group().startswith(b"Error")
    if is_bare or text.endswith(b"except ", 0, name.start()):
        return None
    return name


def is_warning(window: Window, position: int) -> bool:
    """True if the text at this position is part of a warning, and not of an exception."""
    before = re.split(rb"[\r\n]", window.lowered[max(0, position - _LOOK_BACK) : position])[-1]
    *earlier, since_warning = _WARNING.split(before)
    return bool(earlier) and not _RAISED.search(since_warning)
