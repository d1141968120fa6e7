"""PASCAL VOC's boxes: an XML file for each image."""

from labelguard._formats.voc_xml.finding import claim, find, link
from labelguard._formats.voc_xml.reading import outlines, read
from labelguard._formats.voc_xml.writing import object_at, rewrite

__all__ = ["claim", "find", "link", "object_at", "outlines", "read", "rewrite"]
