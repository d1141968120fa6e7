"""Puts a dataset's images into the output of `fix`, as links or as copies."""

import os
import posixpath
import shutil
from pathlib import Path

from labelguard._base.errors import ScanError
from labelguard._fix.plan import Plan
from labelguard._fix.planning.realigned import rearranged
from labelguard._fix.writing.labels import copy_georeferencing
from labelguard._model.dataset import MissingLabel
from labelguard._model.fix_task import LINK
from labelguard._model.request import Request, TooLarge, Unreadable
from labelguard._rasters.detached import DataFileNeeded, may_be_detached, open_sample
from labelguard._rasters.readers import reader_for
from labelguard._storage import FileProblem, Storage, join


def kept_images(plan: Plan) -> list[str]:
    """Return the images of the samples that stay. Those that no loader would open are left behind."""
    config, drops = plan.survey.config, plan.drops
    images: list[str] = []
    for sample in rearranged(plan.survey.dataset, plan.realignment).samples:
        is_spare = not sample.label and sample.missing_label is MissingLabel.ALLOWED
        if sample.path in drops.files or (is_spare and not config.is_unlabeled(sample.split)):
            continue
        gone = drops.image_names.get(sample.label, ())
        names = sample.image_names or [""] * len(sample.images)
        images += [image for name, image in zip(names, sample.images) if name not in gone]
    return list(dict.fromkeys(images))


def put_image(store: Storage, path: str, target: Path, how: str | None) -> None:
    """Link or copy an image, with its data file and its georeferencing, unless it cannot be opened."""
    try:
        _put(store, path, target, how)
        if data_file := _data_file(store, path):
            _put(store, join(posixpath.dirname(path), data_file), target.with_name(data_file), how)
        copy_georeferencing(store, path, target)
    except FileProblem:
        # The scan of the result reports its label.
        return


def _put(store: Storage, path: str, target: Path, how: str | None) -> None:
    with store.open(path) as original:
        target.parent.mkdir(parents=True, exist_ok=True)
        if how == LINK:
            _link(os.path.realpath(store.local.absolute(path)), target)
        else:
            with open(target, "xb") as copy:
                shutil.copyfileobj(original, copy)


def _link(original: str, target: Path) -> None:
    try:
        target.symlink_to(original)
    except FileExistsError:
        raise
    except OSError as error:
        raise ScanError(
            f"no link can be made here ({error.strerror}), so nothing was written. Use --with-images copy."
        ) from None


def _data_file(store: Storage, path: str) -> str | None:
    """Return the name of the file in which a detached header keeps its pixels."""
    if may_be_detached(path):
        try:
            with open_sample(store, path, companions=()) as header:
                reader_for(header).read_header(header, Request("image"))
        except DataFileNeeded as need:
            return need.name
        except (Unreadable, TooLarge):
            pass
    return None
