"""What results become in Python: plain data, and HTML for a notebook's cell."""

import html
import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from labelguard._base.json_text import encode
from labelguard._report.text import Paint

_STYLES = {
    "error": "color: #e5484d; font-weight: bold",
    "warning": "color: #c77700; font-weight: bold",
    "good": "color: #2a9d54; font-weight: bold",
    "label": "color: #1591ad; font-weight: bold",
    "dim": "opacity: 0.65",
}
# The text reports escape every control character that comes from a dataset, so these cannot be its own.
_PAINTED = re.compile("\x01(\\w+)\x02([^\x03]*)\x03")


def plain_data(document: Mapping[str, object]) -> dict[str, Any]:
    """Return a document as it comes back from JSON."""
    data: dict[str, Any] = json.loads(encode(document))
    return data


def as_html(render: Callable[[Paint], str]) -> str:
    """Return a text report in colors that suit light and dark themes."""
    text = html.escape(render(lambda words, role: f"\x01{role}\x02{words}\x03"))
    body = _PAINTED.sub(lambda match: f'<span style="{_STYLES[match[1]]}">{match[2]}</span>', text)
    return f'<pre style="white-space: pre-wrap; line-height: 1.35">{body}</pre>'
