from labelguard._rules.base import Rule

RULE = Rule(
    name="stray-class",
    severity="error",
    headline="# <folder becomes a class|folders become classes> by accident",
    summary="A hidden folder, or one that a tool has made, among the class folders.",
    why=(
        "The loader numbers all folders by name, so the real classes get other ids, and the last one is out "
        "of range. If the folder holds no image, torchvision's `ImageFolder` stops."
    ),
    example="Jupyter has made `train/.ipynb_checkpoints`, which sorts first and becomes class 0.",
    remedy="Delete the folder. `ls -a` shows it.",
)
