"""Looks up rules and presets."""

from labelguard._base.errors import ScanError
from labelguard._config.presets import preset_names, preset_summary, preset_text, require_preset
from labelguard._report.manual import manual, overview
from labelguard._rules import RULES, no_such_rule


def describe_rules(name: str | None) -> str:
    """Return one rule's manual, or the list of all rules."""
    if name is None:
        return overview()
    if name not in RULES:
        raise ScanError(no_such_rule(name))
    return manual(RULES[name])


def describe_presets(name: str | None) -> str:
    """Return one preset's text, or the list of all presets."""
    if name is not None:
        return preset_text(require_preset(name, f"there is no preset `{name}`."))
    width = max(map(len, preset_names()))
    return "".join(f"{preset:{width}}  {preset_summary(preset)}\n" for preset in preset_names())
