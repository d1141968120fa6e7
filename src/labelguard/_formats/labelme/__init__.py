"""LabelMe annotations: a JSON file of named shapes for each image, judged as labelme itself reads them."""

from labelguard._formats import functions_from

__getattr__ = functions_from(
    __name__,
    drawing=["draw_mask"],
    finding=["claim", "find", "link"],
    reading=["embedded_image", "outlines", "read", "rewrite"],
)
