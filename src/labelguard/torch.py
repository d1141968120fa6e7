"""Checks each batch before a PyTorch loss gets it."""

import copy
import functools
from collections import OrderedDict
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

try:
    from torch import nn
except ImportError as error:
    raise ImportError("labelguard.torch needs PyTorch. labelguard.check_target works without it.") from error

from labelguard._runtime.guard import BatchCheck
from labelguard._runtime.values import ignore_indices

__all__ = ["guard"]

_Loss = TypeVar("_Loss", bound=Callable[..., Any])


def guard(
    loss: _Loss,
    *,
    n_classes: int | None = None,
    ignore_index: int | Iterable[int] | None = None,
    every: int = 1,
) -> _Loss:
    """Return a loss that computes the same, but raises LabelError on a target that it cannot take.

    The number of classes comes from the model's output, and the ignore index from the loss. Give them
    for a loss of your own that does not show them. `every=N` checks one batch in N, from the first.
    Such a loss may take dicts, lists and boxes. What cannot be checked gives one warning.
    """
    if every < 1:
        raise ValueError(f"every must be at least 1, not {every}")
    if not callable(loss) or isinstance(loss, type):
        raise TypeError("guard() takes a loss such as nn.CrossEntropyLoss(), or a function")
    ignored = None
    if ignore_index is not None:
        ignored = ignore_indices(ignore_index)
    check = BatchCheck(n_classes, ignored, every)
    if isinstance(loss, nn.Module):
        return cast(_Loss, _with_hook(loss, check))

    @functools.wraps(loss)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        check(loss, args, kwargs)
        return loss(*args, **kwargs)

    return cast(_Loss, guarded)


def _with_hook(loss: nn.Module, check: BatchCheck) -> nn.Module:
    """Return a copy of the loss that shares its weights and runs the check before `forward`.

    A wrapper would change the type, and the keys of `state_dict`.
    """
    guarded = copy.copy(loss)
    # The copy needs hook tables of its own, or the original would get the hook too.
    for name in ("_forward_pre_hooks", "_forward_pre_hooks_with_kwargs"):
        setattr(guarded, name, OrderedDict(getattr(loss, name)))
    guarded.register_forward_pre_hook(check, with_kwargs=True)
    return guarded
