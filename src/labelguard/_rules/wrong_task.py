from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.tasks import count_rows


def check(survey: Survey) -> Iterator[Flaw]:
    config = survey.config
    if not config.task or not any(rows := count_rows(survey)):
        return
    if config.task == "pose" and not config.kpt_shape:
        yield Flaw(None, "the task pose needs `kpt_shape`, and there is none", offenders=("pose",))
    elif config.task != "pose" and config.kpt_shape and rows.outlines:
        message = (
            f"`kpt_shape` says that the rows are poses, and the task {config.task} reads them as polygons"
        )
        yield Flaw(None, message, offenders=("poses",))
    elif config.trains_outlines and not rows.outlines:
        needed = "four corners" if config.task == "obb" else "a polygon"
        message = f"the rows are all boxes, and the task {config.task} needs {needed} for each object"
        yield Flaw(None, message, offenders=("boxes",))


RULE = Rule(
    name="wrong-task",
    severity="error",
    check=check,
    headline="the labels do not fit the task",
    summary=(
        "YOLO labels of boxes alone under the `task` segment or obb, pose without `kpt_shape`, or poses "
        "under another task."
    ),
    why="Ultralytics stops where the labels lack what the model predicts, and takes keypoints for corners.",
    example="A project was exported for detection, and the model is `yolo11n-seg.pt`.",
    remedy="Export the labels again for this task, or train the task that they are for and set `task` to it.",
)
