from labelguard._rules.base import Rule

RULE = Rule(
    name="unreadable",
    severity="error",
    headline="# <file|files> cannot be read",
    summary=(
        "A label or image that is empty, truncated, corrupt or not of the type that its name says, or a "
        "folder that cannot be listed."
    ),
    why=(
        "The run stops when the loader reaches it. Some damage is worse: Pillow loads a PNG that lacks "
        "rows, and fills them with class 0. Setting `LOAD_TRUNCATED_IMAGES` does not help with a truncated "
        "image: it invents the missing pixels. Only the start and the end of each image are read, unless "
        "you pass `--deep`."
    ),
    example="A clone without Git LFS holds pointer files in place of the masks.",
    remedy="Follow the message. If it gives no advice, copy, download or export the file again.",
)
