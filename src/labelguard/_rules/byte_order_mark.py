from labelguard._rules.base import Rule

RULE = Rule(
    name="byte-order-mark",
    severity="warning",
    headline="# <file starts|files start> with a byte-order mark",
    summary="A YOLO or COCO file that starts with a byte-order mark.",
    why=(
        "Darknet, older releases of Ultralytics and Python's `json.load` all fail on it. Under Darknet's "
        ".data file it is an error."
    ),
    example="PowerShell or Notepad saved the file as UTF-8 with BOM.",
    remedy="Save the file as plain UTF-8.",
)
