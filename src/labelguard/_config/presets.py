"""The configs that ship with labelguard."""

from pathlib import Path

from labelguard._base.errors import ScanError
from labelguard._base.wording import did_you_mean
from labelguard._config import scalars
from labelguard._config.nodes import Node, parse_yaml
from labelguard._config.schema import read_classes, read_remap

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
    if name in preset_names():
        return name
    return None


def require_preset(spelled: str, complaint: str) -> str:
    """Return the name of the preset that the user means, or raise ScanError with `complaint` and a hint."""
    preset = find_preset(spelled)
    if preset is None:
        hint = did_you_mean(Path(spelled).stem, preset_names())
        raise ScanError(f"{complaint}{hint} `labelguard presets` lists the presets.")
    return preset


def preset_text(name: str) -> str:
    return (_folder() / f"{name}.yaml").read_text(encoding="utf-8")


def _setting(name: str, key: str) -> Node:
    """Return a setting that the preset's own file has."""
    document = parse_yaml(preset_text(name), f"{name}.yaml (preset)")
    return scalars.mapping(document, name, "{n_classes: 2}")[key]


def preset_class_names(name: str) -> tuple[str, ...]:
    return tuple(info.name or "" for info in read_classes(_setting(name, "classes"), "classes").values())


def preset_remap(name: str) -> dict[int, int]:
    return read_remap(_setting(name, "remap"), "remap")


def preset_summary(name: str) -> str:
    """Return the first line of a preset's opening comment."""
    return preset_text(name).partition("\n")[0].lstrip("# ")
