"""The configs that ship with labelguard."""

from pathlib import Path

from labelguard._base.errors import ScanError
from labelguard._base.wording import did_you_mean

_PACKAGE = Path(__file__).resolve().parent.parent


def _folder() -> Path:
    # A wheel carries them inside the package; an editable install reads the checkout's.
    installed = _PACKAGE / "_presets"
    return installed if installed.is_dir() else _PACKAGE.parent.parent / "configs"


def preset_names() -> list[str]:
    return sorted(path.stem for path in _folder().glob("*.yaml"))


def find_preset(spelled: str) -> str | None:
    name = spelled.lower().removesuffix(".yaml").removesuffix(".yml").replace("_", "-")
    return name if name in preset_names() else None


def require_preset(spelled: str, complaint: str) -> str:
    preset = find_preset(spelled)
    if preset is None:
        hint = did_you_mean(Path(spelled).stem, preset_names())
        raise ScanError(f"{complaint}{hint} `labelguard presets` lists the presets.")
    return preset


def preset_text(name: str) -> str:
    return (_folder() / f"{name}.yaml").read_text(encoding="utf-8")


def preset_summary(name: str) -> str:
    """The first line of its opening comment."""
    return preset_text(name).partition("\n")[0].lstrip("# ")
