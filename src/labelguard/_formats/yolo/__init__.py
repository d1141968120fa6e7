"""YOLO and Darknet labels: a text file of rows for each image."""

from labelguard._formats import functions_from

__getattr__ = functions_from(
    __name__,
    finding=["claim", "find"],
    plain=["read_plain"],
    reading=["outlines", "read"],
    refining=["refine"],
    writing=["rewrite"],
)
