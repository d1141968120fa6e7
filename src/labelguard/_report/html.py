"""One HTML file that works offline."""

import base64
import hashlib
import json
import re
import zlib
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from labelguard._base.version import VERSION
from labelguard._base.wording import printable
from labelguard._model.colors import class_color
from labelguard._model.results import Finding, ReportData, locate
from labelguard._model.review import CELLS
from labelguard._report import review
from labelguard._report.sections import Section, sections, verdict

_FIRST_ROWS = 100
_CHARTED_CLASSES = 200
_PACKED_BYTES = 3_500_000
# Rows do not all compress alike, so each cut aims a little below the limit.
_CUT_MARGIN = 0.95
_LEGEND_ENTRIES = 60
_CODE = re.compile(r"(?<![^\s(])`([^`]+)`")
_ADVICE_TO_WRITE_THIS_PAGE = re.compile(
    r",? (?:\(`[^`]*--report report\.html`\)|with `[^`]*--report report\.html`)"
)


def render(report: ReportData) -> str:
    return render_page("report.html", report, verdict=verdict(report))


def render_page(template: str, report: ReportData, **more: object) -> str:
    """Fill in the report's template, or one that extends it and needs more."""
    loader = PackageLoader("labelguard._report")
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # A template is rendered once, and to optimize it takes longer than that.
        optimized=False,
        finalize=_printable_if_plain,
    )
    environment.filters["prose"] = _prose
    script = "".join(loader.get_source(environment, name)[0] for name in ("report.js", "review.js"))
    all_sections = sections(report)
    findings = _findings_of(all_sections)
    # Rows are cut from the end, so this order makes the most common rule lose rows first.
    rarest_first = sorted(all_sections, key=lambda section: len(section.findings))
    packed, n_packed = _pack([_row(finding) for finding in _findings_of(rarest_first)])
    charted = sorted(report.classes, key=lambda entry: -entry.count)[:_CHARTED_CLASSES]
    return environment.get_template(template).render(
        report=report,
        extras=report._extras,
        inputs=report._inputs,
        sections=all_sections,
        first_rows=[_row(finding) for finding in findings[:_FIRST_ROWS]],
        packed=packed,
        left_out=len(findings) - n_packed,
        classes=sorted(charted, key=lambda entry: entry.id),
        total=sum(entry.count for entry in report.classes) or 1,
        largest=max((entry.count for entry in charted), default=0) or 1,
        color=lambda class_id: "#" + bytes(class_color(class_id, report._extras.colors)).hex(),
        filters=review.filters,
        script_data=review.script_data,
        region_path=review.region_path,
        cells=CELLS,
        most_swatches=_LEGEND_ENTRIES,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=VERSION,
        **more,
    )


def _prose(message: str) -> Markup:
    """Return a message for the terminal as HTML, with what it has in backticks as code."""
    parts = _CODE.split(printable(_ADVICE_TO_WRITE_THIS_PAGE.sub("", message)))
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(part) if position % 2 else part for position, part in enumerate(parts))


def _printable_if_plain(value: object) -> object:
    """Make a plain string printable. Markup, a subclass of str, and any other value pass unchanged."""
    if type(value) is str:
        return printable(value)
    return value


def _findings_of(some_sections: Sequence[Section]) -> list[Finding]:
    return [finding for section in some_sections for finding in section.findings]


def _row(finding: Finding) -> tuple[str, str, str, str]:
    """Return a finding's row in the table: its severity, rule, place and message."""
    return finding.severity, finding.rule, printable(locate(finding)), printable(finding.message)


def _pack(rows: Sequence[tuple[str, ...]]) -> tuple[str, int]:
    """Return the first rows that fit the size limit, as compressed JSON in base64, and their number.

    Compressed, 100,000 findings take a few megabytes.
    """
    while True:
        packed = zlib.compress(json.dumps(rows, separators=(",", ":")).encode())
        if len(packed) <= _PACKED_BYTES:
            return base64.b64encode(packed).decode(), len(rows)
        n_fitting = int(_CUT_MARGIN * len(rows) * _PACKED_BYTES / len(packed))
        rows = rows[:n_fitting]
