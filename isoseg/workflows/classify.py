"""From a scene to a class map."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from isoseg import jit
from isoseg.classmap.files import MapFiles, write_sidecars
from isoseg.classmap.legend import Legend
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
from isoseg.parallel import Workers
from isoseg.post.editing import check_edits
from isoseg.scene.base import Scene
from isoseg.scene.glance import glance_at
from isoseg.scene.opening import Inputs, describe_source
from isoseg.scene.plan import Reading, reading
from isoseg.workflows.distributing import cluster_of, open_scene_on, report_on
from isoseg.workflows.fitting import FitSettings, fitted
from isoseg.workflows.mapping import MapResult, Watcher, write_classified


def classify(inputs: Inputs, output: str | os.PathLike[str], **options: Any) -> MapResult:
    """Classify a scene, and write the map with its legend, styles and model.

    The keywords are the options of `isoseg classify`, with underscores; `classes` is -k, and
    `model` is a path or a Model.
    """
    reject_unknown(options, *CLASSIFY)
    apply, chosen = ApplyOptions.pick(options), SceneOptions.pick(options)
    files = MapFiles.output(output)
    confidence = MapFiles.output(apply.confidence).map if apply.confidence else None
    recipe, source = Recipe.pick(options, apply), describe_source(inputs, chosen)
    given = recipe.given
    saves_model = not (given and _lies_beside(given, recipe.model_files, files, source))
    if recipe.edits and not saves_model:
        raise OutputError(
            f"{files.model} is an input, and cannot record cleaning; give the map another name"
        )
    reports = [files.picture, files.report] * recipe.report
    also = [files.model] * saves_model + reports + ([confidence] if confidence else [])

    with (
        cluster_of(options) as pool,
        open_scene_on(pool, inputs, chosen, given.bands if given else None) as scene,
    ):
        read = [*scene.files, *recipe.files]
        check_edits(recipe.all_edits, scene.grid, recipe.settings.run)
        with files.staged(overwrite=recipe.layout.overwrite, inputs=read, also=also) as stage:
            draft, second = MapFiles(stage.path(files.map)), confidence and stage.path(confidence)
            legend, model = recipe.make_map(scene, source, draft, second, pool)
            if saves_model:
                save_model(model, draft.model)
    return MapResult(files.map, legend, model, *reports)


@dataclass(frozen=True)
class Recipe:
    """How the map of an open scene is made."""

    settings: FitSettings
    given: Model | None
    model_files: list[Path]
    force: bool
    edits: tuple[Edit, ...]
    """They follow those of the given model."""
    layout: MapOptions
    report: bool

    @classmethod
    def pick(cls, keywords: Mapping[str, Any], apply: ApplyOptions) -> "Recipe":
        settings = FitSettings.pick(keywords)
        edits = cleaning_edits(CleanOptions.pick(keywords), SegmentOptions.pick(keywords))
        outputs = MapOptions.pick(keywords), ReportOptions.pick(keywords).report
        return cls(settings, *given_model(apply, settings), apply.force, edits, *outputs)

    @property
    def files(self) -> list[str | Path]:
        """The inputs other than the scene."""
        return [*self.settings.files, *self.model_files]

    @property
    def all_edits(self) -> tuple[Edit, ...]:
        return (*(self.given.edits if self.given else ()), *self.edits)

    @property
    def sieves(self) -> bool:
        return any(isinstance(edit, Sieve) for edit in self.all_edits)

    def make_map(
        self,
        scene: Scene,
        source: dict[str, Any],
        files: MapFiles,
        confidence: Path | None,
        pool: Workers | None,
        watch: Watcher | None = None,
    ) -> tuple[Legend, Model]:
        """Write the map and all beside it but the model. Nothing is staged here."""
        with self._prepared(scene, source, pool) as (model, pixels):
            legend = write_classified(
                pixels,
                model,
                files.map,
                self.layout,
                confidence=confidence,
                check_fit=self._may_not_fit(scene, pixels.workers),
                run=self.settings.run,
                watch=watch,
            )
            write_sidecars(files.map, legend)
            if self.report:
                report_on(pixels, files, model)
        return legend, model

    def _may_not_fit(self, scene: Scene, workers: Workers) -> bool:
        """One tile of a batch may hold most of what is unusual in the whole."""
        if self.given is None or self.force:
            return False
        sampled = self.given.sampled_scenes
        return not sampled or workers.run(glance_at, scene).fingerprint not in sampled

    @contextmanager
    def _prepared(
        self, scene: Scene, source: dict[str, Any], pool: Workers | None
    ) -> Iterator[tuple[Model, Reading]]:
        keep = not self.sieves  # Kept tiles would take the memory that the sieve needs.
        extras = bool(self.all_edits) + self.report + self.layout.cog
        if self.given is None:
            fitting = fitted(scene, self.settings, source, keep=keep, extras=extras, pool=pool)
            with fitting as (model, pixels):
                yield model.edited(*self.edits), pixels
        else:
            jit.warm_up()
            model = replace(self.given, source=source).edited(*self.edits)
            featured, keep = model.features.added_to(scene), keep and bool(model.map_edits)
            run, extras = self.settings.run, extras + bool(model.features.names)
            with reading(featured, run, keep=keep, extras=extras, pool=pool) as pixels:
                yield model, pixels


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
