"""The class count and the ignore index in a model's heads, and what must agree with them."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from labelguard._base.errors import ScanError
from labelguard._config.trainers.entries import Entry, NotKnown
from labelguard._config.trainers.mmseg.dataset_classes import type_name
from labelguard._config.trainers.mmseg.datasets import ConfiguredDataset
from labelguard._config.trainers.mmseg.names import class_names
from labelguard._config.trainers.mmseg.pipelines import paddings
from labelguard._config.trainers.mmseg.sizes import smallest_view
from labelguard._config.trainers.settings import VOID, Condition, TrainerSettings, class_count, holds_ignored
from labelguard._model.trainer import SplitMasks

_HEADS_OF_OTHER_TASKS = ("bbox_head", "roi_head", "rpn_head", "keypoint_head", "cls_head", "head")
_DEPTH_HEADS = ("VPDDepthHead",)
_BORDER_HEADS = ("STDCHead",)
_REGION_HEADS = ("MaskFormerHead", "Mask2FormerHead", "SideAdapterCLIPHead")
_PIXEL_HEAD_STEMS = (
    "ANN APC ASPP CC DA DDR DepthwiseSeparableASPP DepthwiseSeparableFCN DM DNL DPT EMA Enc FCN FPN GC "
    "ISA KernelUpdate LightHam LRASPP NL OCR PID Point PSA PSP Segformer SegmenterMaskTransformer SETRMLA "
    "SETRUP UPer"
)
_PIXEL_HEADS = frozenset(f"{stem}Head" for stem in _PIXEL_HEAD_STEMS.split())
_LATER_STAGE = "KernelUpdateHead"
_CROSS_ENTROPY = "CrossEntropyLoss"
_HARD_EXAMPLES = "OhemCrossEntropy"
_HEADS_FOR_HARD_EXAMPLES = ("DDRHead", "PIDHead")


def refuse_other_tasks(model: Entry) -> None:
    """Raise ScanError if the model is one that learns no class for each pixel."""
    key = None
    if type_name(model["decode_head"]) in _DEPTH_HEADS:
        key = model["decode_head"]["type"].key
    elif not model["decode_head"].is_given:
        key = next((model[name].key for name in _HEADS_OF_OTHER_TASKS if model[name].is_known), None)
    if key:
        raise ScanError(
            f"{key.place}: `{key.name}` is not for semantic segmentation, and labelguard reads no other "
            "OpenMMLab configs. Scan the dataset without --config."
        )


def state_heads(settings: TrainerSettings, model: Entry, datasets: Sequence[ConfiguredDataset]) -> None:
    """Record the class count and the ignore index of the head that makes the prediction."""
    head = _main_head(model)
    with settings.needing("n_classes"):
        if model.is_given or not datasets:
            settings.state("n_classes", _count(settings, head), head["num_classes"].key)
        else:
            _count_names(settings, head, datasets[0])
    settings.state_ignored(head["ignore_index"])


def _count(settings: TrainerSettings, head: Entry) -> int:
    count = class_count(head["num_classes"])
    if type_name(head) in _REGION_HEADS:
        settings.add_habits(classifies_regions=True)
        return count
    # One output tells 0 from 1.
    return max(count, 2)


def _count_names(settings: TrainerSettings, head: Entry, dataset: ConfiguredDataset) -> None:
    """Take the count from the names, in a file that describes only the data."""
    names = class_names(settings, dataset)
    if not names.is_known or not names.length():
        head["num_classes"].reject("a whole number")
    settings.state("n_classes", names.length(), names.key)
    settings.notes.append(f"{settings.file} has no `model`, so the classes are counted by their names")


def _stages(heads: Entry) -> list[Entry]:
    """Return the heads under a key: one, those of a cascade, or the stages of K-Net."""
    stages = []
    for head in heads.each():
        if head["kernel_generate_head"].is_known:
            stages += [*head["kernel_update_head"].each(), head["kernel_generate_head"]]
        else:
            stages.append(head)
    return stages


def _main_head(model: Entry) -> Entry:
    return (_stages(model["decode_head"]) or [model["decode_head"]])[-1]


def check_heads(settings: TrainerSettings, config: Entry, datasets: Sequence[ConfiguredDataset]) -> None:
    """Record the heads and the losses that disagree with the main head."""
    model = config["model"]
    main = _main_head(model)
    for head in [*_stages(model["decode_head"]), *_stages(model["auxiliary_head"])]:
        if type_name(head) in _BORDER_HEADS:
            continue
        with suppress(NotKnown):
            _check_count(settings, head, main)
        # K-Net's later stages use the first one's loss.
        if type_name(head) != _LATER_STAGE:
            settings.check_agreement(head["ignore_index"], "ignore_index", VOID)
        if settings.n_classes:
            _check_losses(settings, head)
        if _is_built_in(head) and datasets and not datasets[0].is_version_0:
            with suppress(NotKnown):
                _check_weights_of_ignored(settings, head, list(paddings(config, datasets)))
            with suppress(NotKnown):
                _check_ignored_batches(settings, head, config["train_dataloader"]["batch_size"], datasets[0])


def _is_built_in(head: Entry) -> bool:
    return type_name(head) in _PIXEL_HEADS or not head["type"].is_given


def _check_count(settings: TrainerSettings, head: Entry, main: Entry) -> None:
    entry = head["num_classes"]
    count, expected = entry.integer(), main["num_classes"].integer()
    settings.follows("n_classes", entry.key)
    # Both 1 and 2 describe a binary task.
    if max(count, 2) != max(expected, 2):
        complaint = f"sets `{entry.key.name}` to {count}, but {main['num_classes'].key} is {expected}"
        if _is_built_in(head) and _is_built_in(main):
            settings.conflict(entry.key, complaint)
        else:
            settings.risk(
                entry.key, f"{complaint}, which is right only if the two heads learn different things"
            )
    outputs = head["out_channels"]
    # K-Net's later stages mean a width by this key.
    if not _is_built_in(head) or type_name(head) == _LATER_STAGE:
        return
    if outputs.integer(count) != count and (outputs.value, count) != (1, 2):
        complaint = f"sets `{outputs.key.name}` to {outputs.value} for {count} classes"
        settings.conflict(outputs.key, f"{complaint}: it must be the same, or 1 for 2 classes")


def _check_losses(settings: TrainerSettings, head: Entry) -> None:
    with suppress(NotKnown):
        if type_name(head) in _REGION_HEADS:
            weights = head["loss_cls"]["class_weight"]
            settings.check_length(weights.key, weights.length(), "weight", head["num_classes"].integer() + 1)
    if not _is_built_in(head):
        return
    for loss in head["loss_decode"].each():
        # This loss is not told what the head ignores.
        if type_name(loss) == _HARD_EXAMPLES:
            settings.check_agreement(loss["ignore_label"], "ignore_index", VOID)
            if head["type"].is_given and type_name(head) not in _HEADS_FOR_HARD_EXAMPLES:
                complaint = f"gives {type_name(head)} the loss {_HARD_EXAMPLES} in `{loss.key.name}`"
                advice = "which it cannot call: use CrossEntropyLoss, with OHEMPixelSampler as `sampler`"
                settings.conflict(loss.key, f"{complaint}, {advice}")
        with suppress(NotKnown):
            _check_own_ignore_index(settings, loss, head)
        with suppress(NotKnown):
            if not loss["use_sigmoid"].truth():
                _check_softmax_loss(settings, loss, head)


def _check_own_ignore_index(settings: TrainerSettings, loss: Entry, head: Entry) -> None:
    ignored = head["ignore_index"].integer(VOID)
    own = loss["ignore_index"]
    # Dice losses use theirs to leave a class out, which may be meant.
    if own.integer(ignored) != ignored:
        settings.risk(
            own.key, f"sets `{own.key.name}` to {own.value}, but {head['ignore_index'].key} is {ignored}"
        )


def _check_softmax_loss(settings: TrainerSettings, loss: Entry, head: Entry) -> None:
    count = head["num_classes"].integer()
    if type_name(loss) == _CROSS_ENTROPY and head["out_channels"].integer(count) == 1:
        key = loss["use_sigmoid"].key
        settings.conflict(
            key, f"gives a head one output without setting `{key.name}`, so the loss cannot take a 1"
        )
        return
    weights = loss["class_weight"]
    settings.check_length(weights.key, weights.length(), "weight", count)


def _check_weights_of_ignored(
    settings: TrainerSettings, head: Entry, fills: list[tuple[Entry, Condition]]
) -> None:
    """Record that the mean of a weighted cross-entropy looks up a weight for the ignored value too."""
    ignored = head["ignore_index"].integer(VOID)
    conditions = [holds_ignored, *(condition for value, condition in fills if value.integer(VOID) == ignored)]
    for loss in head["loss_decode"].each():
        weights = loss["class_weight"]
        is_softmax = type_name(loss) == _CROSS_ENTROPY and not loss["use_sigmoid"].truth()
        is_weighted_mean = weights.is_known and loss["reduction"].text("mean") == "mean"
        if is_softmax and is_weighted_mean and ignored >= head["num_classes"].integer():
            complaint = (
                f"sets `{weights.key.name}`, and labels or their padding hold the ignored {ignored}. "
                "mmsegmentation 1.2.2 looks up a weight for that value too, and crashes: remove the weights"
            )
            for condition in conditions:
                settings.conflict(weights.key, complaint, condition)


def _check_ignored_batches(
    settings: TrainerSettings, head: Entry, batch: Entry, dataset: ConfiguredDataset
) -> None:
    """Record that the loss for one output takes the largest label of a batch, which may have none."""
    has_one_output = head["out_channels"].integer(head["num_classes"].integer()) == 1
    is_binary = any(
        type_name(loss) == _CROSS_ENTROPY and loss["use_sigmoid"].truth()
        for loss in head["loss_decode"].each()
    )
    if has_one_output and is_binary and batch.integer(1) == 1:
        complaint = (
            f"makes `{batch.key.name}` 1, and a mask has enough ignored pixels to fill a batch. The loss for "
            "one output crashes on such a batch: use two outputs without `use_sigmoid`"
        )
        settings.conflict(batch.key, complaint, partial(_can_be_all_ignored, dataset.steps))


def _can_be_all_ignored(steps: Sequence[Entry], contents: SplitMasks) -> bool:
    return any(contents.most_ignored >= smallest_view(steps, shape) for shape in contents.shapes)
