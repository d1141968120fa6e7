from labelguard._rules.base import Rule

RULE = Rule(
    name="incomplete-commit",
    severity="error",
    headline="# <file|files> would be missing from a clone",
    summary=(
        "Under `--staged`: a file of a sample, a list or a config that a clone of the last commit gets, and "
        "a clone of this one does not. Also a file of a new, changed or renamed sample that the commit "
        "leaves out, unless most files like it are ignored or lie outside the repository."
    ),
    why=(
        "It trains on this machine, and a fresh clone lacks the file. With all images gone, a scan of that "
        "clone would take it for a dataset of labels alone."
    ),
    example="`.gitignore` has gained `*.png`, so `git add -A` takes a new image without its mask.",
    remedy=(
        "`git add` the file (with `--force` if git ignores it), its submodule and .gitmodules, or its .dvc "
        "file. Or remove the whole sample. For a background, keep an empty label. To keep the images out of "
        "git, ignore them all. If the loss is meant, commit once with `SKIP=labelguard`."
    ),
)
