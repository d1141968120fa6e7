"""What each of PyTorch's losses demands of a target."""

import functools
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import torch
from torch import nn
from torch.nn import functional

from labelguard._base.errors import LabelError
from labelguard._base.wording import listed
from labelguard._runtime.boxes import judge_boxes
from labelguard._runtime.containers import Route, dotted, is_floating, is_sequence, shape_of
from labelguard._runtime.outputs import scores_for_each
from labelguard._runtime.structure import ClassArray, key_of, read_target, table_columns
from labelguard._runtime.values import LegalValues, check_values, ignore_indices

Kind = Literal["cross-entropy", "nll", "binary", "binary-logits", "other"]

_LOSSES: tuple[tuple[Kind, type[nn.Module], object], ...] = (
    ("cross-entropy", nn.CrossEntropyLoss, functional.cross_entropy),
    ("nll", nn.NLLLoss, functional.nll_loss),
    ("binary", nn.BCELoss, functional.binary_cross_entropy),
    ("binary-logits", nn.BCEWithLogitsLoss, functional.binary_cross_entropy_with_logits),
)
_BINARY = ("binary", "binary-logits")
_DEFAULT_IGNORE_INDEX = -100
# The functional losses take (input, target, weight, size_average, ignore_index).
_IGNORE_INDEX_POSITION = 4
_COLOR_CHANNELS = (3, 4)


def _kind_of(loss: object) -> Kind:
    """Return which of PyTorch's losses this is, or "other".

    A subclass with its own `forward` is "other", because it may reshape or cast the target first.
    """
    function = loss
    if isinstance(loss, functools.partial):
        function = loss.func
    forward = getattr(type(loss), "forward", None)
    for kind, module_class, torch_function in _LOSSES:
        if function is torch_function or forward is module_class.forward:
            return kind
    return "other"


@dataclass
class BatchCheck:
    """Checks the target of one in `every` calls to a loss. It also serves as a forward pre-hook."""

    n_classes: int | None
    ignored: tuple[int, ...] | None
    every: int
    calls: int = 0
    said: frozenset[str] = frozenset()
    """The topics that have had their one warning."""

    def __call__(self, loss: object, args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
        """Raise LabelError if the loss cannot take the target in these arguments."""
        batch = self.calls
        self.calls += 1
        if batch % self.every:
            return
        # A functools.partial holds keyword arguments of its own.
        kwargs = {**getattr(loss, "keywords", {}), **kwargs}
        output, target = _output_and_target(args, kwargs)
        kind = _kind_of(loss)
        subject = f"The target of batch {batch}"
        if _is_recording_a_graph():
            remedy = "Call labelguard.check_target() before each replay."
            self._say_once("graph", f"{subject} is not checked: a CUDA graph cannot stop for that. {remedy}")
            return
        ignored = self._ignored(kind, loss, args, kwargs)
        if kind != "other":
            any_left = self._check_for_pytorch(kind, output, target, ignored, subject)
        elif isinstance(target, torch.Tensor) and table_columns(target) is None:
            any_left = self._check_part(
                loss, output, ClassArray((), target), self.n_classes, ignored, subject
            )
        else:
            any_left = self._check_parts(loss, output, target, ignored, subject)
        if not any_left:
            self._say_once("all ignored", f"{subject} is all ignored, so a mean loss is NaN.")

    def _say_once(self, topic: str, message: str) -> None:
        if topic not in self.said:
            self.said |= {topic}
            warnings.warn(f"{message} This is said once.", stacklevel=3)

    def _check_for_pytorch(
        self, kind: Kind, output: Any, target: Any, ignored: tuple[int, ...], subject: str
    ) -> bool:
        """Check the target of one of PyTorch's own losses. Return False if all of it is ignored."""
        if not isinstance(target, torch.Tensor):
            raise LabelError(f"{subject} is a {type(target).__name__}, not a tensor.")
        if not isinstance(output, torch.Tensor):
            raise TypeError(
                f"the model's output is a {type(output).__name__}, and this loss takes one tensor"
            )
        n_classes = None
        if kind in _BINARY or (kind == "cross-entropy" and target.shape == output.shape):
            problem = _wrong_form_of_probabilities(kind, output, target, ignored)
        else:
            problem = _wrong_form_of_class_ids(output, target)
            n_outputs = _class_axis_length(output)
            n_classes = min(n_outputs, self.n_classes or n_outputs)
        if problem:
            raise LabelError(f"{subject} {problem}")
        return check_values(target, LegalValues(n_classes, ignored), subject)

    def _check_parts(
        self, loss: object, output: Any, value: Any, ignored: tuple[int, ...], subject: str
    ) -> bool:
        """Check a dict, a list or a table of objects. Return False if all of it is ignored."""
        target = read_target(value)
        for boxes in target.boxes:
            for rule, (fault, doubt, refusal) in judge_boxes(boxes, ignored).items():
                name = _named(subject, boxes.route)
                if fault:
                    raise LabelError(f"{name} {fault}.")
                if said := refusal or doubt:
                    self._say_once(
                        f"{key_of(boxes.route)} {rule}", f"{name} {said}. guard() lets such boxes through."
                    )
        if names := sorted({key_of(route) for route in target.unread} - {""}):
            quoted = listed([f"`{name}`" for name in names], len(names))
            self._say_once(quoted, f"{subject} has parts that guard() does not check: {quoted}.")
        if not target.classes:
            is_empty = is_sequence(value) and not value
            if not (names or target.boxes or is_empty):
                message = (
                    f"{subject} is not checked: guard() finds no classes in this {type(value).__name__}."
                )
                self._say_once("no classes", message)
            return True
        # One number of classes cannot be meant for the targets of several tasks.
        tasks = {tuple(name for name in part.route if not name.isdecimal()) for part in target.classes}
        n_classes = self.n_classes if len(tasks) == 1 else None
        any_left = False
        for part in target.classes:
            any_left |= self._check_part(loss, output, part, n_classes, ignored, _named(subject, part.route))
        return any_left

    def _check_part(
        self,
        loss: object,
        output: Any,
        part: ClassArray,
        n_classes: int | None,
        ignored: tuple[int, ...],
        subject: str,
    ) -> bool:
        """Check one array of classes for a loss that is not PyTorch's. Return False if all is ignored."""
        legal = _legal_for(part, output, n_classes, ignored)
        if legal is None:
            remedy = "Pass n_classes to guard()." if self.n_classes is None else "Guard each task's own loss."
            message = f"{subject} is not checked: the model's output does not show its number of classes."
            self._say_once(f"count of {key_of(part.route)}", f"{message} {remedy}")
            return True
        try:
            return check_values(part.values, legal, subject)
        except LabelError:
            inner = _ignored_inside(loss) if self.ignored is None and not ignored else ()
            if not inner:
                raise
        any_left = check_values(part.values, replace(legal, ignored=inner), subject)
        self._say_once(
            "inner",
            f"{subject} holds a value that one part of the loss ignores ({listed(inner)}). guard() cannot "
            "tell whether every part does. If so, pass ignore_index to guard().",
        )
        return any_left

    def _ignored(
        self, kind: Kind, loss: object, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> tuple[int, ...]:
        """Return the values that the loss ignores in this call.

        The `ignore_index` given to guard() applies only to a loss of the kind "other". PyTorch's own losses
        say what they ignore, and a wrong override must not hide a crash.
        """
        if kind == "other" and self.ignored is not None:
            return self.ignored
        default = None
        if kind in ("cross-entropy", "nll"):
            if len(args) > _IGNORE_INDEX_POSITION:
                return ignore_indices(args[_IGNORE_INDEX_POSITION])
            default = _DEFAULT_IGNORE_INDEX
        from_loss = getattr(loss, "ignore_index", default)
        return ignore_indices(kwargs.get("ignore_index", from_loss))


def _is_recording_a_graph() -> bool:
    is_in_use = torch.cuda.is_initialized()  # type: ignore[no-untyped-call]
    return bool(is_in_use and torch.cuda.is_current_stream_capturing())


def _named(subject: str, route: Route) -> str:
    return f"{subject}, in `{dotted(route)}`," if route else subject


def _legal_for(
    part: ClassArray, output: Any, n_classes: int | None, ignored: tuple[int, ...]
) -> LegalValues | None:
    """Return what an array of classes may hold, or None if nothing tells the number of classes."""
    if part.is_of_objects:
        return None if n_classes is None else LegalValues(n_classes, ignored)
    shape: tuple[int, ...] = getattr(part.values, "shape", ())
    if n_classes is None:
        n_classes = scores_for_each(output, shape)
        if n_classes is None:
            return None
    elif len(shape) > 1 and shape[1] == n_classes and shape == shape_of(output) and is_floating(part.values):
        return LegalValues(None, ignored)
    # One score for each value makes the target a probability.
    return LegalValues(None if n_classes == 1 else n_classes, ignored)


def _ignored_inside(loss: object) -> tuple[int, ...]:
    """Return the ignore indices of the losses that this one is made of."""
    modules = loss.modules() if isinstance(loss, nn.Module) else ()
    found = (getattr(module, "ignore_index", None) for module in modules)
    return tuple(sorted({index for index in found if isinstance(index, int)}))


def _output_and_target(args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Any, Any]:
    """Return the model's output and the target, whether they were passed by position or by name."""
    given = list(args[:2])
    given += [kwargs[name] for name in ("input", "target") if name in kwargs]
    if len(given) < 2:
        raise TypeError("a guarded loss takes the model's output and the target as its first two arguments")
    return given[0], given[1]


def _class_axis_length(output: Any) -> int:
    """Return the number of scores that the model gives for each pixel or sample."""
    if output.ndim < 2:
        return int(output.numel())
    return int(output.shape[1])


def _wrong_form_of_probabilities(
    kind: Kind, output: Any, target: Any, ignored: tuple[int, ...]
) -> str | None:
    shape = tuple(target.shape)
    output_shape = tuple(output.shape)
    if shape != output_shape:
        return f"has the shape {shape}, and a binary loss needs that of the model's output, {output_shape}."
    if not target.is_floating_point():
        return (
            f"is {target.dtype} in the shape of the model's output. "
            "Probabilities must be floats: use target.float()."
        )
    if kind == "cross-entropy" and ignored and ignored[0] >= 0:
        return (
            f"holds probabilities, for which the loss cannot have ignore_index={ignored[0]}. "
            "Pass class ids, or drop the ignore index."
        )
    if kind == "binary" and target.dtype != output.dtype and _refuses_mixed_types(output, target):
        return f"is {target.dtype}, and this loss needs the output's type: use target.to({output.dtype})."
    return None


def _refuses_mixed_types(output: Any, target: Any) -> bool:
    """True if BCELoss refuses these two types. Autocast may make them equal, so a tiny loss is tried."""
    try:
        functional.binary_cross_entropy(output.new_zeros(1), target.new_zeros(1))
    except RuntimeError as error:
        return "dtype" in str(error)
    return False


def _wrong_form_of_class_ids(output: Any, target: Any) -> str | None:
    shape = tuple(target.shape)
    output_shape = tuple(output.shape)
    # The target has the output's shape without the class axis.
    wanted: tuple[int, ...] = ()
    if len(output_shape) > 1:
        wanted = output_shape[:1] + output_shape[2:]
    is_one_id_without_batch = wanted == () and shape == (1,)
    if shape != wanted and not is_one_id_without_batch:
        hint = _shape_hint(shape, wanted)
        return f"has the shape {shape}, and an output of {output_shape} needs {wanted}.{hint}"
    if target.dtype == torch.int64:
        return None
    if target.dtype == torch.uint8 and _takes_bytes(output.ndim, target.device):
        return None
    return f"is {target.dtype}, and class ids must be torch.int64. If they are whole ids, use target.long()."


def _shape_hint(shape: tuple[int, ...], wanted: tuple[int, ...]) -> str:
    """Return a sentence to append that explains a target's extra axis, or "" if nothing does."""
    second_axis = shape[1] if len(shape) > 1 else None
    if second_axis == 1 and shape[:1] + shape[2:] == wanted:
        return " Drop the axis of length 1 with target.squeeze(1)."
    if len(shape) > len(wanted) and (second_axis in _COLOR_CHANNELS or shape[-1] in _COLOR_CHANNELS):
        return " It looks like a color mask."
    return ""


@functools.cache
def _takes_bytes(axes: int, device: torch.device) -> bool:
    """True if PyTorch takes uint8 class ids for an output with this many axes, on this device.

    That differs between releases of PyTorch and between its kernels, so a tiny loss is tried.
    """
    try:
        functional.nll_loss(
            torch.zeros((1,) * axes, device=device),
            torch.zeros((1,) * (axes - 1), dtype=torch.uint8, device=device),
        )
    except RuntimeError:
        return False
    return True
