"""The folder that `fix` fills, and what has become of the files that are no labels."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Contents:
    folder: Path
    out: str
    """Where it will lie, and where the store shows it meanwhile."""
    unopened: list[str] = field(default_factory=list)
    """The labels that could not be opened."""
    images: dict[str, str] = field(default_factory=dict)
    """The name in the output of each image."""
    lists: dict[str, str] = field(default_factory=dict)
    """The name in the output of each list that was rewritten."""
    known_lists: list[str] = field(default_factory=list)
    """The names in the output of the lists that the config names."""
    splits: dict[str, str] = field(default_factory=dict)
    """For each file that a list such as val.txt names, that split."""
    left_behind: dict[str, str] = field(default_factory=dict)
    """Why each file is not in the output."""
    outdated: list[str] = field(default_factory=list)
    """The copies that still name files which were renamed or dropped."""
    with_old_classes: list[str] = field(default_factory=list)
    """The tables that still have classes as the source had them."""
    trainer_name: str | None = None
    notes: list[str] = field(default_factory=list)
