from labelguard._rules.base import Rule

RULE = Rule(
    name="unreadable",
    severity="error",
    headline="# <file|files> cannot be read",
    summary=(
        "A label or image that is empty, cut short, damaged or not the file it claims to be, or a folder "
        "that cannot be listed."
    ),
    why=(
        "The run stops when the loader reaches it. Some damage is worse: Pillow loads a PNG that lacks "
        "rows, and fills them with class 0. Setting `LOAD_TRUNCATED_IMAGES` is no cure for a picture that is "
        "cut short: it invents the missing pixels. Of an image, the header and the end are read. Damage "
        "between them shows only with `--deep`."
    ),
    example="A clone without Git LFS holds pointer files in place of the masks.",
    remedy="Where the message names no step, copy, download or export the file again.",
)
