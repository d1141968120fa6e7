from labelguard._rules.base import Rule

RULE = Rule(
    name="empty-class",
    severity="error",
    headline="# class <folder holds|folders hold> no image",
    summary="A class folder without an image.",
    why="torchvision's `ImageFolder` stops. Other loaders keep an output that is never trained or scored.",
    example="A script made `val/elm`, and no image of that class went to `val`.",
    remedy="Add images, or delete the folder from every split. Deleting it from one shifts that split's ids.",
)
