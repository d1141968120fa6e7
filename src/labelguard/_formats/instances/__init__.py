"""Masks in which each object has a number of its own, as the loaders of Mask R-CNN read them."""

from labelguard._formats.instances.classes import settle
from labelguard._formats.instances.finding import claim
from labelguard._formats.instances.reading import outlines, read
from labelguard._formats.masks.finding import find

__all__ = ["claim", "find", "outlines", "read", "settle"]
