"""One HTML file that works offline."""

import base64
import hashlib
import json
import zlib
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from labelguard._base.version import VERSION
from labelguard._base.wording import printable
from labelguard._model.colors import class_color
from labelguard._model.results import Finding, Report, locate
from labelguard._report.sections import sections, verdict

_FIRST_ROWS = 100
_CHARTED_CLASSES = 200
_PACKED_BYTES = 3_500_000


def render(report: Report) -> str:
    loader = PackageLoader("labelguard._report")
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    script = loader.get_source(environment, "report.js")[0]
    found = sections(report)
    findings = [finding for section in found for finding in section.findings]
    packed, kept = _pack(
        [_row(f) for section in sorted(found, key=lambda s: len(s.findings)) for f in section.findings]
    )
    charted = sorted(report.classes, key=lambda entry: -entry.count)[:_CHARTED_CLASSES]
    return environment.get_template("report.html").render(
        report=report,
        extras=report._extras,
        inputs=report._inputs,
        verdict=verdict(report),
        sections=found,
        first_rows=[_row(finding) for finding in findings[:_FIRST_ROWS]],
        packed=packed,
        left_out=len(findings) - kept,
        classes=sorted(charted, key=lambda entry: entry.id),
        total=sum(entry.count for entry in report.classes) or 1,
        largest=max((entry.count for entry in charted), default=0) or 1,
        color=lambda class_id: "#" + bytes(class_color(class_id, report._extras.colors)).hex(),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=VERSION,
    )


def _row(finding: Finding) -> tuple[str, str, str, str]:
    return finding.severity, finding.rule, printable(locate(finding)), printable(finding.message)


def _pack(rows: Sequence[tuple[str, ...]]) -> tuple[str, int]:
    """Compressed, so that 100,000 findings take a few megabytes. The most common rule loses rows first."""
    while len(packed := zlib.compress(json.dumps(rows, separators=(",", ":")).encode())) > _PACKED_BYTES:
        rows = rows[: int(0.95 * len(rows) * _PACKED_BYTES / len(packed))]
    return base64.b64encode(packed).decode(), len(rows)
