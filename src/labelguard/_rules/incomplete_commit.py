from labelguard._rules.base import Rule

RULE = Rule(
    name="incomplete-commit",
    severity="error",
    headline="# <file|files> would be missing from a clone",
    summary=(
        "With `--staged`: the commit removes or leaves out an image, a label, a list or a config that the "
        "dataset needs. New files do not count if most files like them are ignored or outside the "
        "repository."
    ),
    why=(
        "It trains on this machine, and a fresh clone lacks the file. With all images gone, a scan of that "
        "clone would take it for a dataset of labels alone."
    ),
    example="`.gitignore` has gained `*.png`, so `git add -A` takes a new image without its mask.",
    remedy=(
        "`git add` the file (with `--force` if git ignores it), its submodule and .gitmodules, or its .dvc "
        "file. Or remove the whole sample. For a background, keep an empty label. To keep the images out of "
        "git, ignore them all. If you meant to remove it, commit once with `SKIP=labelguard`."
    ),
)
