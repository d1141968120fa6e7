"""The two exceptions that callers see."""


class LabelError(ValueError):
    """The labels were checked, and they are wrong."""


class ScanError(Exception):
    """The labels could not be checked: a bad config, a missing path, or no labels at all."""
