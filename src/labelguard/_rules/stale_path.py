from labelguard._rules.base import Rule

RULE = Rule(
    name="stale-path",
    severity="warning",
    headline="# <path does|paths do> not lead the trainer to the data",
    summary="A path in a trainer's file that works only from elsewhere, or a test split that is not there.",
    why=(
        "The scan looks for the data in more places than the trainer does, which stops if it is run from "
        "here. That is an error for `train` and `val`, unless `path` or the split may be written for another "
        "machine. Without its test split, training runs and testing fails."
    ),
    example="`path: /content/dataset` is left over from a notebook.",
    remedy=(
        "Correct the entry, or remove it. Without `path`, splits start from the file's own folder, and so "
        "does a line of a list that begins with `./`."
    ),
)
