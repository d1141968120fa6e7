from labelguard._rules.base import Rule

RULE = Rule(
    name="stale-path",
    severity="warning",
    headline="# <path|paths> will not be found by the trainer",
    summary=(
        "A path in a trainer's config or in a list that works only from another folder or machine, a "
        "missing test split, or an entry of VOC's `ImageSets` that does not lead to its files."
    ),
    why=(
        "labelguard found the data, but the trainer looks in fewer places, and stops if you run it from "
        "here. This is an error for `train` and `val`, unless the path may be meant for another machine. "
        "Without its test split, training runs and testing fails. VOC loaders paste each entry into a path, "
        "so `a.jpg` in place of `a` is always an error, and so is a file in another folder or with another "
        "extension than the rest."
    ),
    example="`path: /content/dataset` is left over from a notebook.",
    remedy=(
        "Correct the entry, or put the file where it is looked for. In a trainer's file without `path`, "
        "splits start from its own folder, and so does a line of a list that begins with `./`."
    ),
)
