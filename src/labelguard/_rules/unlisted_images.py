from labelguard._rules.base import Rule

RULE = Rule(
    name="unlisted-images",
    severity="warning",
    headline="# <list leaves|lists leave> out most images",
    summary=(
        "More labels are in no list than the lists for training name. In classification, most pictures in a "
        "list's own image folder are in no list. An error for a trainval.txt in VOC's `ImageSets` that "
        "lacks most of train.txt, unless it holds only other samples."
    ),
    why="The model is trained or scored on a small part of the data, which may lack whole classes.",
    example="A download of `train.csv` broke off after 200 of 5,000 rows.",
    remedy="Write the list again. If it is meant to be a subset, set `rules: {unlisted-images: off}`.",
)
