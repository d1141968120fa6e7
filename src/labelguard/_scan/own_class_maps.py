"""Where several datasets are checked under one config, compares that with the class map of each."""

from collections.abc import Iterator
from contextlib import suppress

from labelguard._base.errors import ScanError
from labelguard._config.loading import load_config
from labelguard._model.config import Config
from labelguard._model.flaws import Flaw
from labelguard._scan.source import Source
from labelguard._survey.naming import loosely


def clashes_of_parts(source: Source, config: Config) -> Iterator[Flaw]:
    """Yield a flaw for each PATH whose own config gives a class another id than the rest are read with."""
    if config.renumbers or config.traits.classes_by != "id":
        return
    own_configs = list(_own_configs(source))
    references = [one for one in (config, *own_configs) if one.classes]
    for own in own_configs:
        ids = {loosely(references[0].class_name(i)): i for i in references[0].classes}
        for class_id in own.classes:
            name = own.class_name(class_id)
            if loosely(name) != loosely(references[0].class_name(class_id)) and loosely(name) in ids:
                message = (
                    f"makes class {class_id} `{name}`, and {references[0].origin} gives that name to class "
                    f"{ids[loosely(name)]}. `fix` merges the datasets by name"
                )
                yield Flaw(own.file, message, rule="class-map-mismatch", offenders=(f"{class_id}: {name}",))
                break


def _own_configs(source: Source) -> Iterator[Config]:
    """Yield the labelguard.yaml or the trainer's file that lies in each PATH, if it names classes."""
    for root in source.paths:
        with suppress(ScanError):
            own = load_config(None, {}, source.store, [root], search=True)
            if own.classes and (own.file or "").startswith(f"{root}/") and not own.renumbers:
                yield own
