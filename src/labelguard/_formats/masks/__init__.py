"""Segmentation masks: a picture, an array or a volume with a class id for each pixel."""

from labelguard._formats import functions_from

__getattr__ = functions_from(
    __name__,
    finding=["claim", "find"],
    reading=["output_name", "read", "read_plain", "rewrite"],
    refining=["refine"],
)
