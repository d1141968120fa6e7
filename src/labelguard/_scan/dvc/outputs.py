"""Reads .dvc files and dvc.lock, and hashes files as DVC does."""

import hashlib
import json
import os
import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing
from typing import Annotated, NamedTuple, TypeVar

import yaml
from msgspec import Meta, Struct, ValidationError, convert

from labelguard._measure.meter import Meter, Options
from labelguard._model.facts import DigestFacts
from labelguard._model.request import Request
from labelguard._storage import FileProblem, Storage, Store, read_limited
from labelguard._storage.git.places import holder_of
from labelguard._storage.git.repository import Repository

POINTER_ENDINGS = (".dvc", "/dvc.lock")
_MAX_BYTES = 256 << 20
_Document = TypeVar("_Document")
_Hash = Annotated[str, Meta(pattern=r"^[0-9a-f]{32}(\.dir)?$")]


class ListedFile(Struct):
    md5: _Hash
    relpath: str


class _Entry(Struct):
    path: str
    md5: _Hash = ""
    hash: str = "md5-dos2unix"
    files: list[ListedFile] = []
    """What a folder in a versioned bucket has in place of `md5`."""


class _Stage(Struct):
    """A .dvc file, or a stage in dvc.yaml or dvc.lock."""

    wdir: str = "."
    outs: list[object] = []
    do: "_Stage | None" = None


class _Pipeline(Struct):
    stages: dict[str, _Stage] = {}


class DvcOutput(NamedTuple):
    """A file or a folder that DVC keeps."""

    place: str
    md5: str
    """That of a folder ends in `.dir`. Empty if there is none to compare with."""
    kind: str
    """How its files are hashed, as a kind of request."""
    pointer: str


def outputs_in(store: Store, places: Iterable[str]) -> list[DvcOutput]:
    """Return what the .dvc and dvc.lock files among these paths name in one version."""
    outputs: list[DvcOutput] = []
    pointers = sorted(place for place in places if place.endswith(POINTER_ENDINGS))
    for pointer in filter(store.kind, pointers):
        try:
            outputs += _outputs_of(store, pointer)
        except (FileProblem, ValidationError, yaml.YAMLError, RecursionError):
            outputs.append(DvcOutput(pointer.removesuffix(".dvc"), "", "md5", pointer))
    return outputs


def _load(store: Store, path: str, kind: type[_Document]) -> _Document:
    # This loader makes nothing but text, lists and mappings, and keeps a hash of digits as it is.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    return convert(yaml.load(read_limited(store, path, _MAX_BYTES), loader), kind)


def _outputs_of(store: Store, pointer: str) -> Iterator[DvcOutput]:
    folder = posixpath.dirname(pointer)
    if pointer.endswith(".dvc"):
        stages = [_load(store, pointer, _Stage)]
    else:
        pipeline = f"{folder}/dvc.yaml"
        declared = _load(store, pipeline, _Pipeline).stages if store.kind(pipeline) else {}
        stages = []
        for name, locked in _load(store, pointer, _Pipeline).stages.items():
            stage = declared.get(name.partition("@")[0], locked)
            stages.append(_Stage((stage.do or stage).wdir, locked.outs))
    for stage in stages:
        for entry in convert(stage.outs, list[_Entry]):
            if "://" not in entry.path:
                md5 = entry.md5 or _folder_md5({file.relpath: file.md5 for file in entry.files})
                kind = "md5" if entry.hash == "md5" else "md5-dos2unix"
                yield DvcOutput(
                    posixpath.normpath(posixpath.join(folder, stage.wdir, entry.path)), md5, kind, pointer
                )


def _folder_md5(files: Mapping[str, str]) -> str:
    listing = json.dumps([{"md5": files[name], "relpath": name} for name in sorted(files)])
    return hashlib.md5(listing.encode(), usedforsecurity=False).hexdigest() + ".dir"


def files_on_disk(outputs: Collection[DvcOutput]) -> dict[DvcOutput, list[str]]:
    """Return the files that `dvc add` would take for each output."""
    by_place = {output.place: output for output in outputs}
    by_repository = defaultdict(list)
    for output in outputs:
        if repository := Repository.around(posixpath.dirname(output.place)):
            by_repository[repository.top].append(output.place)
    files: dict[DvcOutput, list[str]] = {output: [] for output in outputs}
    for top, places in by_repository.items():
        repository = Repository(top)
        # A .dvcignore is written as a .gitignore is.
        listing = ("ls-files", "-z", "--others", "--exclude-per-directory=.dvcignore")
        for name in repository.fields(*listing, "--", os.path.commonpath(places)):
            if holder := holder_of(repository.prefix + name, by_place):
                files[by_place[holder]].append(repository.prefix + name)
    return files


def differing(files: Mapping[DvcOutput, list[str]], options: Options) -> list[DvcOutput]:
    """Return the outputs whose files do not have the hash that names them."""
    md5s = {}
    with closing(Meter(Storage(), options)) as meter:
        for kind in {output.kind for output in files}:
            places = [place for output in files if output.kind == kind for place in files[output]]
            with options.progress("hashing", len(places)) as advance:
                for place, facts in zip(places, meter.measure(places, Request(kind), advance)):
                    md5s[place] = facts.digest.hex() if type(facts) is DigestFacts else "unreadable"

    def md5_of(output: DvcOutput) -> str:
        by_name = {place.removeprefix(f"{output.place}/"): md5s[place] for place in files[output]}
        return md5s.get(output.place) or _folder_md5(by_name)

    return [output for output in files if md5_of(output) != output.md5]
