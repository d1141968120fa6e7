"""One class for each image: class folders, or lists of images with their classes.

The functions here are those of lists. Class folders are a variant of the format, in `folders`.
"""

from labelguard._formats import functions_from

__getattr__ = functions_from(
    __name__, claiming=["claim"], lists=["find", "link"], rows=["outlines", "read", "rewrite"]
)
