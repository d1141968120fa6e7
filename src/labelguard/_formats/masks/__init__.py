"""Segmentation masks: a picture, an array or a volume with a class id for each pixel."""

from labelguard._formats.masks.finding import claim, find
from labelguard._formats.masks.reading import output_name, read, read_plain, rewrite
from labelguard._formats.masks.refining import refine

__all__ = ["claim", "find", "output_name", "read", "read_plain", "refine", "rewrite"]
