"""The output of `labelguard triage`."""

from labelguard._base.json_text import dump
from labelguard._base.wording import printable
from labelguard._report.json import VERSION
from labelguard._report.text import Paint, labelled
from labelguard._runtime.triage import Triage


def render_json(result: Triage) -> str:
    return dump(
        {
            "version": VERSION,
            "verdict": result.verdict,
            "reason": result.reason,
            "evidence": [line.text for line in result.evidence],
            "advice": result.advice,
        }
    )


def render_text(result: Triage, paint: Paint) -> str:
    role = "error" if result.verdict == "labels" else "warning"
    tag = paint(f"verdict[{result.verdict}]", role)
    lines = [f"{tag}  {result.reason}"]
    for line in result.evidence:
        place = paint(f"line {line.number:,}", "dim")
        lines.append(f"  {place}  {printable(line.text)}")
    lines += labelled("next", result.advice, paint)
    return "\n".join(lines) + "\n"
