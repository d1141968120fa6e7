"""The Python configs of mmsegmentation 1.x and 0.x."""

from labelguard._config.layers import Layer
from labelguard._config.trainers.entries import Entry
from labelguard._config.trainers.mmseg.datasets import check_options, find_datasets
from labelguard._config.trainers.mmseg.files import ConfigFiles
from labelguard._config.trainers.mmseg.geometry import check_geometry
from labelguard._config.trainers.mmseg.heads import check_heads, refuse_other_tasks, state_heads
from labelguard._config.trainers.mmseg.names import check_names
from labelguard._config.trainers.mmseg.pipelines import check_ends, check_ignored_values
from labelguard._config.trainers.mmseg.reading import state_reading
from labelguard._config.trainers.mmseg.sources import state_sources
from labelguard._config.trainers.mmseg.validation import check_validation
from labelguard._config.trainers.settings import TrainerSettings
from labelguard._model.trainer import LOW_BYTE
from labelguard._model.trainer_sources import Key
from labelguard._storage import Store


def read(store: Store, file: str, text: str, *, own: bool) -> Layer:
    """Return the settings in a config and its bases. Only the user's `own` may read the environment."""
    config = Entry(ConfigFiles(store, own=own).load(file, text), Key("", file))
    refuse_other_tasks(config["model"])
    settings = TrainerSettings(store, file, "mmsegmentation")
    settings.add_habits(kept_byte=LOW_BYTE)
    datasets = find_datasets(settings, config)
    state_heads(settings, config["model"], datasets)
    check_heads(settings, config, datasets)
    check_options(settings, datasets)
    state_reading(settings, datasets)
    check_names(settings, datasets)
    check_ignored_values(settings, config, datasets)
    check_ends(settings, datasets)
    check_geometry(settings, config, datasets)
    check_validation(settings, config, datasets)
    state_sources(settings, datasets)
    return settings.layer(is_python=True)
