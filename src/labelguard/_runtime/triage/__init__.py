"""Says whether a training crash was caused by labels, from its log."""

import re
from collections import deque
from dataclasses import dataclass
from functools import cache
from typing import BinaryIO, NamedTuple

from labelguard._base.errors import ScanError
from labelguard._runtime.triage.advice import advise
from labelguard._runtime.triage.ending import Ending, is_warning
from labelguard._runtime.triage.hardware import Hardware
from labelguard._runtime.triage.signatures import SIGNATURES, Signature, Weight
from labelguard._runtime.triage.stream import Line, Window, windows

_PLACEHOLDERS = {
    "{value}": rb"(?P<value>-?\d{1,20})",
    "{classes}": rb"(?P<classes>\d{1,9})",
    "{negative}": rb"(?<=[\s:=(])-(?=[\d.]*[1-9])\d+\.\d",
    "...": rb".{0,200}?",
}
_BETWEEN_WORDS = rb"[^a-z0-9]{0,24}?"


class Hit(NamedTuple):
    """A signature's text as found in the log, with the numbers that its placeholders matched."""

    signature: Signature
    line: Line
    numbers: dict[str, int]
    end: int
    """Where its last occurrence ends in the log."""
    is_warning: bool


@dataclass(frozen=True)
class Triage:
    """The verdict on a log, with the lines that support it and the next step."""

    verdict: str
    reason: str
    evidence: list[Line]
    advice: str


@cache
def _compiled(text: str) -> tuple[list[bytes], re.Pattern[bytes]]:
    """Return the words of a signature's text, longest first, and the pattern for the whole text.

    The words are much quicker to look for than the pattern.
    """
    tokens = re.findall(r"\{\w+\}|\.\.\.|[a-z0-9]+", text.lower())
    pattern = _BETWEEN_WORDS.join(_PLACEHOLDERS.get(token, token.encode()) for token in tokens)
    if text.endswith("'"):
        pattern += rb"(?!\w)"
    elif text.endswith("("):
        pattern += rb"_?\("
    words = sorted((token.encode() for token in tokens if token.isalnum()), key=len, reverse=True)
    return words, re.compile(pattern, re.DOTALL)


def _search(window: Window, hits: dict[str, Hit]) -> None:
    """Add to `hits` the last match in this window of each signature text."""
    may_hold = cache(window.may_hold)
    for signature in SIGNATURES:
        for text in signature.texts:
            words, pattern = _compiled(text)
            is_settled = signature.weight is Weight.CONTEXT and text in hits
            if is_settled or not all(map(may_hold, words)):
                continue
            for match in deque(filter(window.is_whole, pattern.finditer(window.lowered)), maxlen=1):
                numbers = {name: int(digits) for name, digits in match.groupdict().items()}
                end = window.offset + match.end()
                warned = is_warning(window, match.start())
                hits[text] = Hit(signature, window.line_at(match), numbers, end, warned)


def _read_log(log: BinaryIO) -> tuple[list[Hit], Hardware, Ending]:
    """Return the hits in a log, the GPUs and CUDA builds that it names, and its last failure."""
    hits: dict[str, Hit] = {}
    hardware = Hardware()
    ending = Ending()
    is_empty = True
    for window in windows(log):
        is_empty = is_empty and not window.text.strip()
        _search(window, hits)
        hardware.read(window)
        ending.read(window)
    if is_empty:
        raise ScanError("the log is empty. Capture standard error too: python train.py > train.log 2>&1")
    return list(hits.values()), hardware, ending


def _error_hits(hits: list[Hit]) -> list[Hit]:
    """Return the hits that point to a verdict. One that needs context counts only if the log has some."""
    errors = [hit for hit in hits if hit.signature.weight is not Weight.CONTEXT]
    has_context = len(errors) < len(hits)
    return [hit for hit in errors if has_context or not hit.signature.needs_context]


def _deciding_hits(errors: list[Hit], ending: Ending) -> list[Hit]:
    """Return the hits that bear on what ended the run."""
    final = [hit for hit in errors if ending.includes(hit.end) and not hit.is_warning]
    has_device_assert = any(hit.signature.is_device_assert for hit in errors)
    ends_in_symptom = any(hit.signature.weight is Weight.SYMPTOM for hit in final)

    def counts(hit: Hit) -> bool:
        signature = hit.signature
        if signature.is_device_assert or (signature.verdict == "labels" and not hit.is_warning):
            return True
        if signature.verdict == "labels":
            return all(other.signature.weight < Weight.STATED for other in final)
        # A failed kernel's line comes before the exception, and every later call fails in its own way.
        if signature.weight is Weight.ASSERTED:
            return hit in final or ends_in_symptom or has_device_assert
        if has_device_assert:
            return False
        # A build that does not fit its GPU is announced at start-up, and fails in the first kernel.
        if signature.verdict == "environment" and (ends_in_symptom or ending.offset is None):
            return True
        return hit in final

    return list(filter(counts, errors))


def _rank(signature: Signature) -> tuple[int, int]:
    """Return a sort key that puts the heaviest signature first. Among equals, the table's order decides."""
    return -signature.weight, SIGNATURES.index(signature)


def triage(log: BinaryIO) -> Triage:
    """Return the verdict on the error that ended a run. Raise ScanError if the log is empty."""
    hits, hardware, ending = _read_log(log)
    known = _error_hits(hits)
    errors = _deciding_hits(known, ending)
    if not errors:
        reason = "The log holds no error that labelguard knows."
        if known:
            reason = "The run went on after the messages that labelguard knows, so they did not end it."
        return Triage("undetermined", reason, [], advise("unknown", {}))

    best = min((hit.signature for hit in errors), key=_rank)
    if best.weight is Weight.SYMPTOM and not best.is_device_assert and (mismatch := hardware.mismatch()):
        reason, hardware_lines = mismatch
        evidence = sorted({errors[0].line, *hardware_lines})
        return Triage("environment", reason, evidence, advise("environment", {}))

    numbers: dict[str, int] = {}
    lines_by_number: dict[int, Line] = {}
    for hit in errors:
        if hit.signature.verdict == best.verdict:
            numbers.update(hit.numbers)
            lines_by_number[hit.line.number] = hit.line
    reason = best.meaning
    if all(hit.is_warning for hit in errors if hit.signature is best):
        reason += " That was a warning, so something else may have ended the run."
    advice = advise(best.advice or best.verdict, numbers, is_wrong_form=best.is_wrong_form)
    return Triage(best.verdict, reason, sorted(lines_by_number.values()), advice)
