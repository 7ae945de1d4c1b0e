"""From one mixed class to several."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from isoseg import progress
from isoseg.classmap.files import MapFiles
from isoseg.classmap.legend import Legend
from isoseg.classmap.reading import ClassMap, open_map
from isoseg.cluster.classifier import Classifier
from isoseg.cluster.fitting import cluster
from isoseg.errors import InputError, UsageError
from isoseg.locations import public
from isoseg.model.edits import Split
from isoseg.model.model import Model
from isoseg.model.naming import suggest_classes
from isoseg.model.starts import start_files, with_given_centers
from isoseg.options.base import reject_unknown
from isoseg.options.commands import SPLIT
from isoseg.options.editing import SplitClusterOptions, SplitOptions
from isoseg.options.fit import MAX_CLASSES, ClusterOptions
from isoseg.options.output import MapOptions
from isoseg.options.report import ReportSceneOptions
from isoseg.options.run import RunOptions
from isoseg.post.editing import editor, labels_of
from isoseg.post.splitting import ClassScene, new_classes
from isoseg.scene.base import Scene
from isoseg.scene.opening import reopen_scene
from isoseg.scene.plan import Reading, reading
from isoseg.scene.sampling import draw_sample, sample_bytes, sample_size
from isoseg.workflows.deriving import derive_map, model_beside, plain_classes, relocated
from isoseg.workflows.mapping import MapResult, write_measured

INHERITED = ("classifier", "scaling")


def split(map: str | os.PathLike[str], output: str | os.PathLike[str], **options: Any) -> MapResult:
    """Cluster the pixels of one class again. Every other class stays as it was.

    The keywords are the options of `isoseg split`, with underscores; `class_` is --class, and
    `classes` is -k.
    """
    reject_unknown(options, *SPLIT)
    value, moved = SplitOptions.pick(options).class_, ReportSceneOptions.pick(options).scene
    files, layout, run = MapFiles.output(output), MapOptions.pick(options), RunOptions.pick(options)
    if value is None:
        raise UsageError("say which class to split, with --class N")
    source = open_map(map)
    model = model_beside(source)
    if model is None:
        raise InputError(f"split needs the model beside the map: {public(source.files.model.name)}")
    inherited = {name: model.fit.options.get(name) for name in INHERITED}
    settings = _checked(SplitClusterOptions.pick(inherited | options), value, source)

    with _scene_of(source, model, moved) as scene:
        model = relocated(model, moved) if moved else model
        featured, labels = model.features.added_to(scene), labels_of(source)
        size = sample_size(len(featured.bands), None)
        reserved = sample_bytes(featured, size, run.memory)

        def write(path: Path) -> tuple[Legend, Model]:
            with reading(
                featured, run, keep=True, extras=1 + bool(model.features.names), reserved=reserved
            ) as pixels:
                members = replace(pixels, scene=ClassScene(pixels.scene, labels, value))
                classifier = _fit(members, size, settings, len(scene.bands), value)
                edited = _with_split(model, source, scene, value, classifier)
                with editor(scene.grid, pixels.windows, run, path, pixels.scene) as local:
                    parted = local.apply(edited.edits[-1:], labels)
                    return write_measured(local, parted, edited, path, layout), edited

        inputs = [*scene.files, *start_files(settings)]
        return derive_map(source, files, layout, write, with_model=True, inputs=inputs)


def _checked(settings: ClusterOptions, value: int, source: ClassMap) -> ClusterOptions:
    """With -k cut to the values that are still free."""
    pixels = {row.value: row.pixels for row in source.legend.rows}
    if not pixels.get(value):
        held = ", ".join(str(number) for number, count in pixels.items() if count)
        raise UsageError(f"--class: {source.path} has no pixel of class {value}; it has {held}")
    (fewest, most), room = settings.classes, MAX_CLASSES + 1 - len(pixels)
    if fewest < 2:
        raise UsageError("-k: a split makes at least 2 classes")
    if fewest > room:
        raise UsageError(
            f"-k: a map has at most {MAX_CLASSES} classes, which leaves room for {room}"
        )
    return replace(settings, classes=(fewest, min(most, room)))


def _scene_of(source: ClassMap, model: Model, moved: tuple[str, ...]) -> Scene:
    try:
        scene = reopen_scene(model.source, model.bands, moved or None)
    except InputError as error:
        if moved:
            raise
        raise InputError(f"{error}; say where the map's scene is with --scene") from error
    ours, theirs = ((g.width, g.height, g.transform) for g in (source.grid, scene.grid))
    if ours != theirs:
        scene.close()
        raise InputError(f"{scene.name} is not the scene of {source.path}: their grids differ")
    return scene


def _fit(
    members: Reading, size: int, settings: ClusterOptions, bands: int, value: int
) -> Classifier:
    sample = draw_sample(members, size, settings.seed)
    with progress.stage("Fitting"):
        result = cluster(sample, with_given_centers(settings), members.workers.count, bands)
    if len(result.centers) < 2:
        raise InputError(f"class {value} cannot be split: its pixels form one cluster")
    return result.classifier


def _with_split(
    model: Model, source: ClassMap, scene: Scene, value: int, classifier: Classifier
) -> Model:
    existing = plain_classes(source)
    centers, whole = (fit.centers[:, : len(scene.bands)] for fit in (classifier, model.classifier))
    suggested = [item.name for item in suggest_classes(scene.bands, centers, whole)]
    parts = new_classes(value, suggested, existing)
    if len(parts) < len(suggested):  # Textbook rules may end above -k.
        raise UsageError(f"-k: the split would give the map more than {MAX_CLASSES} classes")
    classes = {item.value: item for item in (*existing, *parts)}
    edit = Split(value, classifier, tuple(item.value for item in parts))
    return model.edited(edit, classes=tuple(classes[number] for number in sorted(classes)))
