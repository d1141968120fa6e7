"""Finds the files that have a copy in another class, while reading little of each."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import closing

from labelguard._measure.meter import Meter, Options
from labelguard._model.facts import DigestFacts
from labelguard._model.request import Request
from labelguard._model.value_map import Value
from labelguard._storage import Storage
from labelguard._survey import Survey
from labelguard._survey.image_classes import classes_of_images


def measure_class_copies(store: Storage, survey: Survey, options: Options) -> dict[str, bytes]:
    """Return the digest of each image that may have such a copy. Each step leaves fewer for the next."""
    classes = classes_of_images(survey)
    paths = [path for path in classes if path in survey.headers]
    paths = _in_several_classes(paths, [survey.headers[path].shape for path in paths], classes)
    paths = _in_several_classes(paths, list(map(store.size, paths)), classes)
    if not paths:
        return {}
    with closing(Meter(store, options)) as meter:
        with options.progress("looking for copies", len(paths)) as advance:
            middles = meter.measure(paths, Request("middle"), advance)
        paths = _in_several_classes(paths, middles, classes)
        digests = meter.measure(paths, Request("digest"))
    return {path: facts.digest for path, facts in zip(paths, digests) if type(facts) is DigestFacts}


def _in_several_classes(
    paths: Sequence[str], keys: Sequence[Hashable], classes: Mapping[str, Value]
) -> list[str]:
    """Return the images whose key also occurs in another class."""
    some_class = dict(zip(keys, map(classes.__getitem__, paths)))
    shared = {key for key, path in zip(keys, paths) if some_class[key] != classes[path]}
    return [path for key, path in zip(keys, paths) if key in shared]
