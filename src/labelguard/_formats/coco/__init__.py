"""COCO annotations: one JSON file for many images."""

from labelguard._formats import functions_from

__getattr__ = functions_from(
    __name__,
    finding=["claim", "find"],
    linking=["link"],
    reading=["outlines", "read", "refine"],
    writing=["rewrite"],
)
