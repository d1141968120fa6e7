from labelguard._rules.base import Rule

RULE = Rule(
    name="too-large",
    severity="error",
    headline="# <file is|files are> too large, and <was|were> not checked",
    summary="A file that is larger than a limit, such as `max_pixels`.",
    why="A damaged header can claim any size. A file that was not checked cannot count as a pass.",
    example="A PNG of 100 bytes claims to be 200,000 x 200,000.",
    remedy="If the size is real, raise the limit, as with `--set max_pixels=4000000000`.",
)
