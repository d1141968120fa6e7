"""One class for each image: class folders, or lists of images with their classes.

The functions here are those of lists. Class folders are a variant of the format, in `folders`.
"""

from labelguard._formats.classification.claiming import claim
from labelguard._formats.classification.lists import find, link
from labelguard._formats.classification.rows import outlines, read, rewrite

__all__ = ["claim", "find", "link", "outlines", "read", "rewrite"]
