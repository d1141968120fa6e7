"""The output of `labelguard triage`."""

from labelguard._base.json_text import dump
from labelguard._base.wording import printable
from labelguard._report.json import VERSION
from labelguard._report.text import Paint, labelled
from labelguard._triage import Triage


def render_json(result: Triage) -> str:
    evidence = [line.text for line in result.evidence]
    fields = {
        "verdict": result.verdict,
        "reason": result.reason,
        "evidence": evidence,
        "advice": result.advice,
    }
    return dump({"version": VERSION, **fields})


def render_text(result: Triage, paint: Paint) -> str:
    lines = [
        f"{paint(f'verdict[{result.verdict}]', 'error' if result.verdict == 'labels' else 'warning')}  "
        f"{result.reason}"
    ]
    lines += [
        f"  {paint(f'line {line.number:,}', 'dim')}  {printable(line.text)}" for line in result.evidence
    ]
    return "\n".join([*lines, *labelled("next", result.advice, paint)]) + "\n"
