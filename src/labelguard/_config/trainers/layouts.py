"""The folders that a trainer's built-in loader expects under its root."""

from msgspec import Struct

from labelguard._config.trainers.paths import under
from labelguard._model.trainer_sources import Endings, Key, PairLines, SampleSource, Stated


class Layout(Struct, frozen=True):
    """The fields are those of a SampleSource. In the paths, {} stands for the loader's name of a split."""

    images: str = ""
    labels: str = ""
    listing: str = ""
    image_endings: tuple[str, ...] = (".jpg",)
    label_endings: tuple[str, ...] = (".png",)
    pairs: PairLines | None = None
    depth: int | None = None

    def source(self, split: str, subset: str, root: Stated, kind: Key, **traits: bool) -> SampleSource:
        """Return the samples of one split. `kind` is the key that has chosen the loader."""

        def located(template: str) -> Stated:
            return Stated(under(root.path, template.format(subset)), root.key)

        return SampleSource(
            split=split,
            images=located(self.images),
            labels=located(self.labels),
            image_endings=Endings(self.image_endings, kind),
            label_endings=Endings(self.label_endings, kind),
            listing=located(self.listing) if self.listing else None,
            pairs=self.pairs,
            depth=self.depth,
            **traits,
        )
