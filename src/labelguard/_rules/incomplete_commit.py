from labelguard._rules.base import Rule

RULE = Rule(
    name="incomplete-commit",
    severity="error",
    headline="# <sample is|samples are> only partly in the commit",
    summary=(
        "Under `--staged`: the commit removes a label's image, or takes one file of a sample and leaves out "
        "another, which is untracked, or ignored although its like are tracked."
    ),
    why=(
        "It trains on this machine, and a fresh clone lacks the file. With all images gone, a scan of that "
        "clone would take it for a dataset of labels alone."
    ),
    example="`.gitignore` has gained `*.png`, so `git add -A` takes a new image without its mask.",
    remedy=(
        "`git add` the file, with `--force` if git ignores it, or remove the whole sample. To keep the "
        "images out of git, ignore them all. If the loss is meant, commit once with `SKIP=labelguard`."
    ),
)
