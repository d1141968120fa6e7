"""What each of PyTorch's losses demands of a target."""

import functools
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import nn
from torch.nn import functional

from labelguard._base.errors import LabelError
from labelguard._runtime.values import Legal, check_values, ignore_indices

Kind = Literal["cross-entropy", "nll", "binary", "other"]

_LOSSES: tuple[tuple[Kind, type[nn.Module], object], ...] = (
    ("cross-entropy", nn.CrossEntropyLoss, functional.cross_entropy),
    ("nll", nn.NLLLoss, functional.nll_loss),
    ("binary", nn.BCELoss, functional.binary_cross_entropy),
    ("binary", nn.BCEWithLogitsLoss, functional.binary_cross_entropy_with_logits),
)
_DEFAULT_IGNORE_INDEX = -100
# Of input, target, weight, size_average, ignore_index.
_IGNORE_INDEX_POSITION = 4


def _kind_of(loss: object) -> Kind:
    """A subclass with its own `forward` may reshape or cast the target first."""
    function = loss.func if isinstance(loss, functools.partial) else loss
    for kind, module, plain in _LOSSES:
        if function is plain or getattr(type(loss), "forward", None) is module.forward:
            return kind
    return "other"


@dataclass
class BatchCheck:
    n_classes: int | None
    ignored: tuple[int, ...] | None
    every: int
    calls: int = 0
    warned: bool = False

    def __call__(self, loss: object, args: Sequence[Any], kwargs: Mapping[str, Any] | None = None) -> None:
        batch, self.calls = self.calls, self.calls + 1
        if batch % self.every:
            return
        kwargs = {**getattr(loss, "keywords", {}), **(kwargs or {})}
        tensors = [*args[:2], *(kwargs[name] for name in ("input", "target") if name in kwargs)]
        if len(tensors) < 2:
            raise TypeError(
                "a guarded loss takes the model's output and the target as its first two arguments"
            )
        output, target = tensors[:2]
        kind, subject = _kind_of(loss), f"The target of batch {batch}"
        if kind != "other" and not torch.is_tensor(target):
            raise LabelError(f"{subject} is a {type(target).__name__}, not a tensor.")
        if problem := _wrong_form(kind, output, target):
            raise LabelError(f"{subject} {problem}")

        legal = Legal(self._class_count(kind, output, target), self._ignored(kind, loss, args, kwargs))
        if not check_values(target, legal, subject) and not self.warned:
            self.warned = True
            warnings.warn(
                f"{subject} is all ignored, so a mean loss is NaN. This is said once.", stacklevel=2
            )

    def _class_count(self, kind: Kind, output: Any, target: Any) -> int | None:
        """None where the target holds probabilities."""
        if kind == "other" and self.n_classes is not None:
            return self.n_classes
        if not torch.is_tensor(output):
            raise TypeError("the model's output is not one tensor, so guard() needs n_classes")
        outputs: int = output.shape[output.ndim > 1] if output.ndim else 1
        if (
            kind == "binary"
            or (kind != "nll" and output.shape == target.shape)
            or (kind == "other" and outputs == 1)
        ):
            return None
        return min(outputs, self.n_classes or outputs)

    def _ignored(
        self, kind: Kind, loss: object, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> tuple[int, ...]:
        """PyTorch's own losses say what they ignore, and a wrong override must not hide a crash."""
        known = kind in ("cross-entropy", "nll")
        if self.ignored is not None and kind == "other":
            return self.ignored
        given = kwargs.get(
            "ignore_index", getattr(loss, "ignore_index", _DEFAULT_IGNORE_INDEX if known else None)
        )
        return ignore_indices(
            args[_IGNORE_INDEX_POSITION] if known and args[_IGNORE_INDEX_POSITION:] else given
        )


def _wrong_form(kind: Kind, output: Any, target: Any) -> str | None:
    if kind == "other":
        return None
    shape, scores = tuple(target.shape), tuple(output.shape)
    if kind == "binary" or (kind == "cross-entropy" and shape == scores):
        if shape != scores:
            return f"has the shape {shape}, and a binary loss needs that of the model's output, {scores}."
        if not target.is_floating_point():
            return (
                f"is {target.dtype} in the shape of the model's output. Probabilities must be floats: use "
                f"target.float()."
            )
        return None
    wanted = scores[:1] + scores[2:] if len(scores) > 1 else ()
    if shape != wanted and (wanted, shape) != ((), (1,)):
        hint = (
            " Drop the axis of length 1 with target.squeeze(1)."
            if shape[:1] + shape[2:] == wanted and shape[1:2] == (1,)
            else ""
        )
        hint = hint or (
            " It looks like a color mask."
            if len(shape) > len(wanted) and {shape[-1], *shape[1:2]} & {3, 4}
            else ""
        )
        return f"has the shape {shape}, and an output of {scores} needs {wanted}.{hint}"
    if target.dtype != torch.int64 and not (
        target.dtype == torch.uint8 and _takes_bytes(output.ndim, target.device)
    ):
        return (
            f"is {target.dtype}, and class ids must be torch.int64. If they are whole ids, use target.long()."
        )
    return None


@functools.cache
def _takes_bytes(axes: int, device: torch.device) -> bool:
    """This differs between releases of PyTorch and between its kernels, so ask it."""
    try:
        functional.nll_loss(
            torch.zeros((1,) * axes, device=device),
            torch.zeros((1,) * (axes - 1), dtype=torch.uint8, device=device),
        )
    except RuntimeError:
        return False
    return True
