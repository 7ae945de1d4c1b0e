"""From many scenes to maps with one set of classes."""

import os
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import rasterio

from isoseg.classmap.legend import Legend
from isoseg.classmap.mosaic import obstacle
from isoseg.errors import InputError, OutputError, UsageError
from isoseg.locations import public
from isoseg.model.model import Model
from isoseg.options.base import reject_unknown
from isoseg.options.batch import BatchApplyOptions, BatchOptions
from isoseg.options.commands import BATCH
from isoseg.options.scene import SceneOptions
from isoseg.parallel import Workers
from isoseg.post.editing import check_edits
from isoseg.scene.opening import Inputs, describe_source, input_names
from isoseg.scene.plan import GDAL_CACHE_BYTES, least_bytes
from isoseg.scene.sampling import sample_bytes, sample_size
from isoseg.workflows.batching import summing
from isoseg.workflows.batching.crew import Crew
from isoseg.workflows.batching.listing import list_scenes
from isoseg.workflows.batching.maps import MapJob, SceneMap
from isoseg.workflows.batching.pooling import fit_pooled
from isoseg.workflows.batching.receipts import RECEIPTS, Outputs, digest
from isoseg.workflows.batching.sharing import SharedModel, as_stored, model_digest
from isoseg.workflows.batching.survey import Member, check_units, survey
from isoseg.workflows.classify import Recipe
from isoseg.workflows.distributing import cluster_of, for_workers


@dataclass(frozen=True)
class BatchResult:
    folder: Path
    inputs: dict[str, str]
    """This, `maps` and `failed` are by the scene's name."""
    maps: dict[str, SceneMap]
    failed: dict[str, str]
    model: Model | None
    """None with `separate`."""
    areas: Path
    mosaic: Path | None

    @property
    def legend(self) -> Legend | None:
        """The classes with their totals, in which ground that two scenes show counts twice."""
        legends = [item.legend for item in self.maps.values()]
        return summing.total_legend(legends) if self.model else None

    def summary(self) -> dict[str, Any]:
        """As --json prints it."""
        scenes = []
        for name, given in self.inputs.items():
            if item := self.maps.get(name):
                outcome = {"status": "kept" if item.kept else "written", "map": str(item.path)}
            else:
                outcome = {"status": "failed", "error": self.failed[name]}
            scenes.append({"name": name, "input": given, **outcome})
        return {
            "scenes": scenes,
            "model": self.model and str(self.folder / "model.json"),
            "areas": str(self.areas),
            "mosaic": self.mosaic and str(self.mosaic),
            "classes": self.legend and self.legend.records(),
        }


def batch(scenes: Inputs, output: str | os.PathLike[str], **options: Any) -> BatchResult:
    """Classify scenes with one model, and write their maps into the folder `output`.

    The keywords are the options of `isoseg batch`, with underscores; `classes` is -k. A scene that
    fails is logged and listed in the result's `failed`, and the others finish.
    """
    reject_unknown(options, *BATCH)
    apply, chosen = BatchApplyOptions.pick(options), SceneOptions.pick(options)
    separate, recipe = BatchOptions.pick(options).separate, Recipe.pick(options, apply)
    if separate and recipe.given:
        raise UsageError("--separate fits each scene, and --model is already fitted; drop one")
    folder, run, overwrite = Path(output), recipe.settings.run, recipe.layout.overwrite
    if folder.is_file():
        raise OutputError(f"{folder} is a file, and the output of a batch is a folder")
    inputs = list_scenes(input_names(scenes), folder)

    with ExitStack() as stack:
        stack.enter_context(rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE_BYTES))
        pool = stack.enter_context(cluster_of(options))
        pool = pool or stack.enter_context(Workers(run.thread_count))
        names, chosen = for_workers(list(inputs.values()), chosen, pool)
        scene_options = describe_source(names, chosen)["options"]
        given = recipe.given and model_digest(recipe.given)
        order = digest(given, recipe.settings.changed(), recipe.edits, scene_options)
        shared = None if separate else SharedModel(folder, recipe, order)
        crew, located = (
            Crew(pool, run, hold=not recipe.sieves),
            dict(zip(inputs, names, strict=True)),
        )
        members = survey(
            crew, located, chosen, shared.bands() if shared else None, alike=not separate
        )
        _need_some(members)
        if not (separate or recipe.force):
            check_units(members)
        for member in members.values():
            check_edits(recipe.all_edits, member.scene.grid, run)

        def jobs_for(model: Model | None) -> dict[str, MapJob]:
            own = (
                digest(model_digest(model), scene_options) if model else order if separate else None
            )
            return {
                name: MapJob(folder / f"{name}.tif", member, recipe, own, apply.confidence)
                for name, member in members.items()
            }

        model = shared.known(members) if shared else None
        if shared and not model:
            _check_outputs(jobs_for(None), (), recipe, shared, folder)
            model = as_stored(fit_pooled(crew, members, recipe.settings).edited(*recipe.edits))
        jobs = jobs_for(model)
        found = crew.each(lambda name: jobs[name].finished(), jobs, "Checking")
        done = {name: item for name, item in found if item}
        _check_outputs(jobs, done, recipe, shared, folder)
        _make_folder(folder)
        if shared and model:
            shared.save(model, members)
        done |= _make_maps(
            crew, {n: job for n, job in jobs.items() if n not in done}, recipe, model
        )

    maps = {name: done[name] for name in inputs if name in done}
    _need_some(maps)
    areas, mosaic = summing.write_summary(folder, maps, shared=not separate, overwrite=overwrite)
    if separate and overwrite:  # An earlier run's shared model is not that of these maps.
        earlier = folder / "model.json"
        if _identity(earlier) not in map(_identity, recipe.files):
            Outputs([earlier], None, overwrite).discard()
    if not separate:
        summing.warn_of_seasons(maps)
    shown = {name: public(item) for name, item in inputs.items()}
    return BatchResult(folder, shown, maps, crew.failed, model, areas, mosaic)


def _make_maps(
    crew: Crew, jobs: dict[str, MapJob], recipe: Recipe, model: Model | None
) -> dict[str, SceneMap]:
    needs = [_scene_bytes(job.member, recipe, model) for job in jobs.values()]
    # A sieve takes a whole map, and with it all the memory.
    crew.divide(1 if recipe.sieves else len(jobs), max(needs, default=0))
    recipe = replace(recipe, settings=replace(recipe.settings, run=crew.run))
    if model:
        recipe = replace(recipe, given=model, edits=())
    return dict(crew.each(lambda name: jobs[name].make(recipe, crew.pool), jobs, "Classifying"))


def _scene_bytes(member: Member, recipe: Recipe, model: Model | None) -> int:
    scene = (model or recipe.settings).features.added_to(member.scene)
    size = 0 if model else sample_size(len(scene.bands), recipe.settings.sample.sample_size)
    return least_bytes(scene) + sample_bytes(scene, size, recipe.settings.run.memory)


def _check_outputs(
    jobs: dict[str, MapJob],
    done: Iterable[str],
    recipe: Recipe,
    shared: SharedModel | None,
    folder: Path,
) -> None:
    """Find before the work starts what could not be written."""
    grids = {name: job.member.scene.grid for name, job in jobs.items()}
    tiled = bool(shared) and not obstacle(grids)
    groups = [shared.outputs] if shared and not shared.is_input else []
    groups += [job.outputs for name, job in jobs.items() if name not in done]
    groups += [summing.summary_outputs(folder, tiled, recipe.layout.overwrite)]
    read = [*recipe.files, *(file for job in jobs.values() for file in job.member.scene.files)]
    inputs = set(map(_identity, read)) - {None}
    for file in (file for group in groups for file in group.files):
        if _identity(file) in inputs:
            raise OutputError(f"{file} is an input, which is never replaced; choose another folder")
    for group in groups:
        group.check()


def _identity(file: str | Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = Path(file).stat()
        return status.st_dev, status.st_ino
    return None


def _make_folder(folder: Path) -> None:
    try:
        (folder / RECEIPTS).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"cannot write in {folder}: {error.strerror}") from error


def _need_some(scenes: dict[str, Any]) -> None:
    if not scenes:
        raise InputError("none of the scenes could be classified")
