"""The configs that ship with labelguard."""

from pathlib import Path

from labelguard._base.errors import ScanError
from labelguard._base.wording import did_you_mean

_PACKAGE = Path(__file__).resolve().parent.parent


def _folder() -> Path:
    """Return the folder of presets: inside the package for a wheel, the checkout's if it is editable."""
    installed = _PACKAGE / "_presets"
    if installed.is_dir():
        return installed
    return _PACKAGE.parent.parent / "configs"


def preset_names() -> list[str]:
    return sorted(path.stem for path in _folder().glob("*.yaml"))


def find_preset(spelled: str) -> str | None:
    """Return the name of the preset that the user means, in any letter case and with or without .yaml."""
    name = spelled.lower().removesuffix(".yaml").removesuffix(".yml").replace("_", "-")
    return name if name in preset_names() else None


def require_preset(spelled: str, complaint: str) -> str:
    """Return the name of the preset that the user means, or raise ScanError with `complaint` and a hint."""
    preset = find_preset(spelled)
    if preset is None:
        hint = did_you_mean(Path(spelled).stem, preset_names())
        raise ScanError(f"{complaint}{hint} `labelguard presets` lists the presets.")
    return preset


def preset_text(name: str) -> str:
    return (_folder() / f"{name}.yaml").read_text(encoding="utf-8")


def preset_summary(name: str) -> str:
    """Return the first line of a preset's opening comment."""
    return preset_text(name).partition("\n")[0].lstrip("# ")
