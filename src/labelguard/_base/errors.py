"""The two exceptions that callers see, and the kinds of the second that commands tell apart."""

from labelguard._base.secrets import masked


class LabelError(ValueError):
    """The labels were checked, and they are wrong."""


class ScanError(Exception):
    """The labels could not be checked: a bad config, a missing path, or no labels at all."""

    def __init__(self, *args: object) -> None:
        super().__init__(*(masked(arg) if isinstance(arg, str) else arg for arg in args))


class NoLabels(ScanError):
    """A PATH does not exist, or holds no labels."""


class NoClassMap(ScanError):
    """Neither a config nor the labels say what the classes are."""


class Ambiguity(ScanError):
    """Several sets of masks could be the labels. The command that catches it words the choices."""

    def __init__(self, root: str, choices: dict[str, int]) -> None:
        super().__init__(root, choices)
        self.root = root
        self.choices = choices
        """Each value of `labels` that settles it, with its number of files."""
