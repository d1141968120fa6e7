"""Says whether a training crash was caused by labels, from its log."""

import re
from dataclasses import dataclass
from functools import cache
from typing import BinaryIO, NamedTuple

from labelguard._base.errors import ScanError
from labelguard._triage.advice import advise
from labelguard._triage.hardware import Hardware
from labelguard._triage.signatures import DEVICE_ASSERT, SIGNATURES, Signature, Weight
from labelguard._triage.stream import Line, Window, windows

_PIECES = {"{value}": rb"(?P<value>-?\d{1,20})", "{classes}": rb"(?P<classes>\d{1,9})", "...": rb".{0,200}?"}
_BETWEEN = rb"[^a-z0-9]{0,16}?"


class Hit(NamedTuple):
    signature: Signature
    line: Line
    numbers: dict[str, int]


@dataclass(frozen=True)
class Triage:
    verdict: str
    reason: str
    evidence: list[Line]
    advice: str


@cache
def _compiled(text: str) -> tuple[bytes, re.Pattern[bytes]]:
    """The pattern, and its longest word, which is much quicker to look for."""
    words = re.findall(r"\{\w+\}|\.\.\.|[a-z0-9]+", text.lower())
    pattern = _BETWEEN.join(_PIECES.get(word, word.encode()) for word in words)
    return max(filter(str.isalnum, words), key=len).encode(), re.compile(pattern, re.DOTALL)


def _search(window: Window, hits: dict[str, Hit]) -> None:
    contains = cache(window.lowered.__contains__)
    for signature in SIGNATURES:
        for text in signature.texts:
            word, pattern = _compiled(text)
            if (
                text not in hits
                and contains(word)
                and (match := pattern.search(window.lowered))
                and window.is_whole(match)
            ):
                numbers = {name: int(digits) for name, digits in match.groupdict().items()}
                hits[text] = Hit(signature, window.line_at(match), numbers)


def triage(log: BinaryIO) -> Triage:
    hits: dict[str, Hit] = {}
    hardware, empty = Hardware(), True
    for window in windows(log):
        empty = empty and not window.text.strip()
        _search(window, hits)
        hardware.read(window)
    if empty:
        raise ScanError("the log is empty. Capture standard error too: python train.py > train.log 2>&1")

    has_context = any(hit.signature.weight is Weight.CONTEXT for hit in hits.values())
    found = [
        h for h in hits.values() if h.signature.weight and (has_context or not h.signature.needs_context)
    ]
    if not found:
        return Triage(
            "undetermined", "The log holds no error that labelguard knows.", [], advise("unknown", {})
        )
    # Among equals, the table's order decides.
    best = min((hit.signature for hit in found), key=lambda one: (-one.weight, SIGNATURES.index(one)))
    if best.weight is Weight.SYMPTOM and best.meaning != DEVICE_ASSERT and (mismatch := hardware.mismatch()):
        return Triage(
            "environment", mismatch[0], sorted({found[0].line, *mismatch[1]}), advise("environment", {})
        )
    support = [hit for hit in found if hit.signature.verdict == best.verdict]
    numbers = {name: number for hit in support for name, number in hit.numbers.items()}
    lines = {hit.line.number: hit.line for hit in support}
    return Triage(
        best.verdict, best.meaning, sorted(lines.values()), advise(best.verdict, numbers, best.meaning)
    )
