"""PASCAL VOC's boxes: an XML file for each image."""

from labelguard._formats import functions_from

__getattr__ = functions_from(
    __name__,
    finding=["claim", "find", "link"],
    reading=["outlines", "read"],
    writing=["object_at", "rewrite"],
)
