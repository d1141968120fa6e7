"""Describes the cells of images with a pretrained vision model, through `transformers`."""

import hashlib
import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from labelguard._base.errors import ScanError
from labelguard._deep.looks.examples import Example
from labelguard._measure.cache import Cache
from labelguard._model.facts import Facts, SmallPicture
from labelguard._model.review import CELLS
from labelguard._rasters.raster import Array
from labelguard._rasters.small import SIDE, turned

CACHE_BYTES = 2 << 30
"""The features of some 10,000 images."""
_MOST_FEATURES = 384
_AT_ONCE = 16
_USUAL_SIDE = 224
_IMAGENET = {"image_mean": (0.485, 0.456, 0.406), "image_std": (0.229, 0.224, 0.225)}


class VisionModel:
    """A model from a folder or from the Hugging Face Hub. No code and no pickle of it is run."""

    def __init__(self, name: str) -> None:
        source = os.path.expanduser(name)
        is_folder = os.path.isdir(source)
        if not is_folder and (not name or os.path.isabs(source) or name.startswith(".")):
            raise ScanError(f"--model {name}: there is no such folder.")
        try:
            import torch
            import transformers
        except ImportError:
            raise ScanError(
                "--model needs labelguard[model]: run `pip install torch transformers`."
            ) from None
        self._torch = torch
        self._device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        try:
            with _without_progress_bars(transformers.utils.logging):
                self._load(transformers, source, is_folder=is_folder)
            self.describe(np.zeros((1, 3, SIDE, SIDE), np.uint8))
        # Each kind of model, and each way in which a download fails, has exceptions of its own.
        except Exception as error:
            cause = next(iter(str(error.__cause__ or error).strip().splitlines()), type(error).__name__)
            raise ScanError(
                f"--model {name} cannot be used as a vision model: {cause}\n"
                "Name a model with safetensors weights, such as facebook/dinov2-small, or its folder."
            ) from None

    def _load(self, transformers: Any, source: str, *, is_folder: bool) -> None:
        model, loaded = transformers.AutoModel.from_pretrained(
            source,
            local_files_only=is_folder,
            trust_remote_code=False,
            use_safetensors=True,
            output_loading_info=True,
        )
        # A classifier's checkpoint has no pooler, which is not used either.
        if missing := sorted(key for key in loaded["missing_keys"] if "pooler" not in key):
            raise ValueError(f"its file lacks weights, such as {missing[0]}")
        # Of a model for images and text, only one half is needed.
        self._model = getattr(model, "vision_model", model).float().eval()
        settings, _ = transformers.ImageProcessingMixin.get_image_processor_dict(
            source, local_files_only=is_folder
        )
        self._mean, self._spread = (
            np.array(settings.get(key) or usual, np.float32).reshape(-1, 1, 1)
            for key, usual in _IMAGENET.items()
        )
        size = settings.get("crop_size") or settings.get("size") or _USUAL_SIDE
        self._side = min(size.values()) if isinstance(size, dict) else int(size)
        identity = hashlib.sha256(repr((self._side, self._mean, self._spread)).encode())
        for weights in self._model.state_dict().values():
            identity.update(np.ascontiguousarray(weights.numpy()).data)
        self.identity = identity.digest()
        self._model.to(self._device)

    def describe(self, pictures: Array) -> Array:
        """Return the features of each cell of each picture, whose bytes are bands, rows and columns."""
        torch = self._torch
        resize = torch.nn.functional.interpolate
        with torch.inference_mode():
            pixels = torch.from_numpy((pictures / np.float32(255) - self._mean) / self._spread)
            pixels = resize(pixels, self._side, mode="bilinear", antialias=True).to(self._device)
            features = self._model(pixel_values=pixels).last_hidden_state
            if features.ndim == 3:
                # The patches come last, after a few tokens for the whole image.
                side = math.isqrt(features.shape[1])
                features = features[:, -side * side :].transpose(1, 2).unflatten(2, (side, side))
            described = resize(features, CELLS, mode="bilinear").flatten(2).cpu().numpy()
        width = described.shape[1]
        if width > _MOST_FEATURES:
            mixing = np.random.RandomState(0).normal(size=(_MOST_FEATURES, width)) / width**0.5
            described = mixing.astype(np.float32) @ described
        return np.asarray(np.nan_to_num(described).clip(-6e4, 6e4), np.float16)


@contextmanager
def _without_progress_bars(logging: Any) -> Iterator[None]:
    """Keep `transformers` from drawing its own, which would also show in logs and from Python."""
    were_shown = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if were_shown:
            logging.enable_progress_bar()


class CachedBackbone:
    """Gives a model's features, and keeps them under the digest of the image's pixels."""

    def __init__(
        self,
        model: VisionModel,
        read: Callable[[Sequence[str]], Sequence[Facts]],
        cache: Cache | None,
        *,
        whole_images: bool,
    ) -> None:
        self._model = model
        self._read = read
        self._cache = cache
        self._n_cells = 1 if whole_images else CELLS * CELLS

    def __call__(self, examples: Sequence[Example]) -> Iterator[Array]:
        for start in range(0, len(examples), _AT_ONCE):
            yield from self._of_a_few(examples[start : start + _AT_ONCE])

    def _of_a_few(self, examples: Sequence[Example]) -> list[Array]:
        keys = [
            self._model.identity + one.digest + repr((one.turn, self._n_cells)).encode() for one in examples
        ]
        bodies = {key: body for key in keys if self._cache and (body := self._cache.get(key))}
        missing = {key: one for key, one in zip(keys, examples) if key not in bodies}
        fresh = {}
        if missing:
            pictures = map(_picture, missing.values(), self._read([one.image for one in missing.values()]))
            described = self._model.describe(np.stack(list(pictures)))
            if self._n_cells == 1:
                described = described.mean(axis=2, dtype=np.float32).astype(np.float16)
            fresh = {key: features.tobytes() for key, features in zip(missing, described)}
        if self._cache:
            self._cache.put(fresh)
        bodies |= fresh
        return [np.frombuffer(bodies[key], np.float16).reshape(-1, self._n_cells) for key in keys]


def _picture(example: Example, facts: Facts) -> Array:
    if type(facts) is not SmallPicture:
        raise ScanError(f"{example.image} changed while it was read.")
    return turned(np.frombuffer(facts.bands, np.uint8).reshape(3, SIDE, SIDE), example.turn)
