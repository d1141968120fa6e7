"""LabelMe annotations: a JSON file of named shapes for each image, judged as labelme itself reads them."""

from labelguard._formats.labelme.finding import claim, find, link
from labelguard._formats.labelme.reading import embedded_image, outlines, read, rewrite

__all__ = ["claim", "embedded_image", "find", "link", "outlines", "read", "rewrite"]
