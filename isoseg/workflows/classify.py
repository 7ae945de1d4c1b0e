"""From a scene to a class map."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from isoseg import jit
from isoseg.classmap.files import MapFiles, write_sidecars
from isoseg.errors import OutputError, UsageError
from isoseg.model.edits import Edit, Sieve, cleaning_edits
from isoseg.model.model import Model
from isoseg.model.storage import load_model, save_model
from isoseg.options.apply import ApplyOptions
from isoseg.options.base import flag, reject_unknown
from isoseg.options.commands import CLASSIFY
from isoseg.options.editing import CleanOptions, SegmentOptions
from isoseg.options.output import MapOptions
from isoseg.options.report import ReportOptions
from isoseg.options.scene import SceneOptions
from isoseg.post.editing import check_edits
from isoseg.scene.base import Scene
from isoseg.scene.opening import Inputs, describe_source, open_scene
from isoseg.scene.plan import Reading, reading
from isoseg.workflows.fitting import FitSettings, fitted
from isoseg.workflows.mapping import MapResult, write_classified


def classify(inputs: Inputs, output: str | os.PathLike[str], **options: Any) -> MapResult:
    """Classify a scene, and write the map with its legend, styles and model.

    The keywords are the options of `isoseg classify`, with underscores; `classes` is -k, and
    `model` is a path or a Model.
    """
    reject_unknown(options, *CLASSIFY)
    settings, chosen = FitSettings.pick(options), SceneOptions.pick(options)
    apply, layout = ApplyOptions.pick(options), MapOptions.pick(options)
    files = MapFiles.output(output)
    confidence = MapFiles.output(apply.confidence).map if apply.confidence else None
    given, model_files = given_model(apply, settings)
    source = describe_source(inputs, chosen)
    edits = cleaning_edits(CleanOptions.pick(options), SegmentOptions.pick(options))
    saves_model = not (given and _lies_beside(given, model_files, files, source))
    if edits and not saves_model:
        raise OutputError(
            f"{files.model} is an input, and cannot record cleaning; give the map another name"
        )
    reports = [files.picture, files.report] * ReportOptions.pick(options).report
    also = [files.model] * saves_model + reports + ([confidence] if confidence else [])

    with open_scene(inputs, chosen, given.bands if given else None) as scene:
        read: list[str | Path] = [*scene.files, *settings.files, *model_files]
        check_edits((*(given.edits if given else ()), *edits), scene.grid, settings.run)
        with (
            files.staged(overwrite=layout.overwrite, inputs=read, also=also) as stage,
            _prepared(scene, given, edits, settings, source) as (model, pixels),
        ):
            path = stage.path(files.map)
            legend = write_classified(
                pixels,
                model,
                path,
                layout,
                confidence=confidence and stage.path(confidence),
                check_fit=bool(given) and not apply.force,
                run=settings.run,
            )
            write_sidecars(path, legend)
            if saves_model:
                save_model(model, stage.path(files.model))
            if reports:
                from isoseg.workflows.report import write_report

                picture, page = map(stage.path, reports)
                write_report(path, picture, page, model=model, pixels=pixels)
    return MapResult(files.map, legend, model, *reports)


def given_model(apply: ApplyOptions, settings: FitSettings) -> tuple[Model | None, list[Path]]:
    """The model of --model, if any, and its file, if it has one."""
    if apply.model is None:
        return None, []
    for name in settings.changed():
        option = "-k" if name == "classes" else flag(name)
        raise UsageError(
            f"{option} is for fitting, and --model is already fitted; drop one of them"
        )
    if isinstance(apply.model, Model):
        return apply.model, []
    return load_model(apply.model), [Path(apply.model)]


def _lies_beside(model: Model, paths: list[Path], files: MapFiles, source: dict[str, Any]) -> bool:
    """Whether the given model's file already is the map's own, as after `fit -o map.model.json`."""
    beside = files.model.exists() and any(path.samefile(files.model) for path in paths)
    if beside and model.source.get("inputs") != source["inputs"]:
        raise OutputError(
            f"{files.model} is an input, and belongs to another scene; give the map another name"
        )
    return beside


@contextmanager
def _prepared(
    scene: Scene,
    given: Model | None,
    edits: tuple[Edit, ...],
    settings: FitSettings,
    source: dict[str, Any],
) -> Iterator[tuple[Model, Reading]]:
    # Kept tiles would take the memory that the sieve needs.
    keep = not any(isinstance(edit, Sieve) for edit in (*(given.edits if given else ()), *edits))
    if given is None:
        with fitted(scene, settings, source, keep=keep) as (model, pixels):
            yield model.edited(*edits), pixels
    else:
        jit.warm_up()
        model = replace(given, source=source).edited(*edits)
        featured, keep = model.features.added_to(scene), keep and bool(model.map_edits)
        with reading(featured, settings.run, keep=keep) as pixels:
            yield model, pixels
