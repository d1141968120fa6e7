"""COCO annotations: one JSON file for many images."""

from labelguard._formats.coco.finding import claim, find
from labelguard._formats.coco.linking import link
from labelguard._formats.coco.reading import outlines, read, refine
from labelguard._formats.coco.writing import rewrite

__all__ = ["claim", "find", "link", "outlines", "read", "refine", "rewrite"]
