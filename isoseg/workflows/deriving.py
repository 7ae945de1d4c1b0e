"""The steps from one map to another, which `clean`, `recode` and `split` share."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from isoseg.classmap.files import MapFiles, write_map, write_sidecars
from isoseg.classmap.legend import Legend, MapClass
from isoseg.classmap.reading import ClassMap
from isoseg.classmap.tally import Spectra
from isoseg.model.edits import Edit
from isoseg.model.model import Model
from isoseg.model.storage import load_model, save_model
from isoseg.options.output import MapOptions
from isoseg.options.run import RunOptions
from isoseg.options.scene import SceneOptions
from isoseg.post.editing import editor, labels_of
from isoseg.scene.opening import describe_source
from isoseg.workflows.mapping import MapResult

log = logging.getLogger("isoseg")


def model_beside(source: ClassMap) -> Model | None:
    if not source.plain or not source.files.model.is_file():
        return None
    model = load_model(source.files.model)
    if {item.value for item in model.classes} != set(source.codes):
        log.warning("%s has other classes than the map, and is left aside.", source.files.model)
        return None
    return model


def relocated(model: Model, inputs: tuple[str, ...]) -> Model:
    """The model, with its scene where that is now."""
    source = model.source | {"inputs": describe_source(inputs, SceneOptions())["inputs"]}
    fit = replace(model.fit, source=source) if model.fit.source == model.source else model.fit
    return replace(model, source=source, fit=fit)


def plain_classes(source: ClassMap) -> tuple[MapClass, ...]:
    return tuple(MapClass(row.value, row.name, row.color) for row in source.legend.rows)


def derive_map(
    source: ClassMap,
    files: MapFiles,
    options: MapOptions,
    write: Callable[[Path], tuple[Legend, Model | None]],
    *,
    with_model: bool,
    inputs: Iterable[str | Path] = (),
) -> MapResult:
    """Stage a map's files. `write` makes the GeoTIFF at the path that it is given."""
    read = [*source.sources, source.files.model, *inputs]
    also = [files.model] * with_model
    with files.staged(overwrite=options.overwrite, inputs=read, also=also) as stage:
        legend, model = write(stage.path(files.map))
        write_sidecars(stage.path(files.map), legend)
        if model:
            save_model(model, stage.path(files.model))
    return MapResult(files.map, legend, model)


def edit_map(
    source: ClassMap,
    edits: Sequence[Edit],
    classes: tuple[MapClass, ...],
    files: MapFiles,
    options: MapOptions,
    run: RunOptions,
    *,
    spectra: Spectra | None = None,
    inputs: Iterable[str | Path] = (),
    named_from: tuple[str, ...] = (),
) -> MapResult:
    """Apply edits that need no scene. They work on the source's codes, and leave `classes`."""
    if model := model_beside(source):
        model = replace(model, named_from=model.named_from + named_from)
    code_of = dict(zip((row.value for row in source.legend.rows), source.codes, strict=True))
    codes = [code_of[item.value] for item in classes]

    def write(path: Path) -> tuple[Legend, Model | None]:
        with editor(source.grid, source.windows, run, path) as local:
            tiles = local.tiles(local.apply(edits, labels_of(source)), "Writing")
            storage, threads = source.storage(codes), local.workers.count
            tally = write_map(path, source.grid, classes, tiles, options, storage, threads)
        legend = tally.legend(classes, source.legend.bands if spectra else (), spectra, codes=codes)
        return legend, model and model.edited(*edits, classes=classes)

    return derive_map(source, files, options, write, with_model=bool(model), inputs=inputs)
