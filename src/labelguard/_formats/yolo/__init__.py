"""YOLO and Darknet labels: a text file of rows for each image."""

from labelguard._formats.yolo.finding import claim, find
from labelguard._formats.yolo.plain import read_plain
from labelguard._formats.yolo.reading import outlines, read
from labelguard._formats.yolo.refining import refine
from labelguard._formats.yolo.writing import rewrite

__all__ = ["claim", "find", "outlines", "read", "read_plain", "refine", "rewrite"]
