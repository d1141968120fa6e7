"""Writes labels of named shapes as masks/ and images/, with one numbering for all."""

import posixpath
from dataclasses import replace

from labelguard._fix.palettes import recolored, voc_palette
from labelguard._fix.plan import Plan
from labelguard._fix.planning.numbering_of_masks import mask_config
from labelguard._fix.writing.contents import Contents
from labelguard._fix.writing.drawing import DrawingJob, Numbering, write_drawing
from labelguard._fix.writing.new_config import write_config
from labelguard._fix.writing.parallel import in_parallel
from labelguard._fix.writing.side_files import SideFiles
from labelguard._measure.meter import Options
from labelguard._model.facts import ObjectFacts
from labelguard._model.value_map import pack


def write_as_masks(plan: Plan, contents: Contents, options: Options) -> None:
    """Write a mask and an image for each label, the config for them, and the notes and licenses."""
    folder = contents.folder
    config, background = mask_config(plan)
    ids = dict.fromkeys(map(plan.config.class_name, plan.config.ignore_index), config.ignore_index[0])
    ids |= {config.class_name(class_id): class_id for class_id in config.classes}
    palette = recolored(voc_palette(), {i: pack(color) for i, color in config.colors().items()})
    numbering = Numbering(ids, background, config.ignore_index[0], palette)
    jobs = []
    for output in plan.outputs:
        image = output.sample.images[0] if output.sample.images else None
        stem = posixpath.splitext(output.name.removeprefix("masks/"))[0]
        job = DrawingJob(
            label=output.label,
            label_format=plan.config.traits,
            change=output.change,
            shape=output.facts.shape if isinstance(output.facts, ObjectFacts) else (),
            image=image,
            header=plan.survey.headers.get(image or ""),
            how=plan.task.with_images,
            numbering=numbering,
            mask_target=f"{folder}/{output.name}",
            image_stem=f"{folder}/images/{stem}",
        )
        jobs.append(job)
    has_void = in_parallel("drawing", write_drawing, jobs, plan.store, options, {job.shape for job in jobs})
    if not any(has_void) and not plan.config.ignore_index:
        config = replace(config, ignore_index=())
    write_config(plan, folder, replace(config, labels="masks", images="images"))
    images = {image: image for output in plan.outputs for image in output.sample.images}
    SideFiles(plan, contents, images).write()
