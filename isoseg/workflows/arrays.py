"""From a model and an array of pixels to an array of classes."""

import logging
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.windows import Window

from isoseg.cluster.features import FEATURES
from isoseg.errors import ModelError, UsageError
from isoseg.model.labeling import Labeler
from isoseg.model.model import Model
from isoseg.model.statistics import Statistics
from isoseg.options.base import reject_unknown
from isoseg.options.run import RunOptions
from isoseg.options.scene import SceneOptions
from isoseg.post.editing import check_edits, editor
from isoseg.scene.array import ArrayScene, array_scene, as_bands, is_array
from isoseg.scene.glance import FEWEST_PIXELS, MOST_RATIO, level_of
from isoseg.scene.plan import reading

log = logging.getLogger("isoseg")


def predict(model: Model, data: Any, force: bool, options: dict[str, Any]) -> Any:
    reject_unknown(options, SceneOptions, RunOptions)
    if not is_array(data):
        raise UsageError(
            "expected a (band, y, x) array; for a file, use isoseg.classify(model=...)"
        )
    scene = array_scene(data, SceneOptions.pick(options), model.bands)
    if hasattr(scene.data, "dask"):
        labels = _lazy_labels(model, scene, force)
    else:
        labels = _labels(model, scene, force, RunOptions.pick(options))
    return _placed(labels, as_bands(data), scene, model) if hasattr(data, "dims") else labels


def _labels(model: Model, scene: ArrayScene, force: bool, run: RunOptions) -> np.ndarray:
    grid = scene.grid
    total: Statistics | None = None
    check_edits(model.map_edits, grid, run)
    labels = np.zeros((grid.height, grid.width), np.uint8)
    with reading(model.features.added_to(scene), run) as pixels:
        for tile in pixels.workers.map(Labeler(pixels.scene, model), pixels.windows):
            labels[tile.window.toslices()] = tile.labels
            total = total + tile.statistics if total else tile.statistics
    if total and not force:
        total.check_fit(model, scene.bands, scene.name)
    if not model.map_edits or not labels.any():
        return labels

    finished = np.empty_like(labels)
    with (
        tempfile.TemporaryDirectory() as folder,
        editor(grid, pixels.windows, run, Path(folder, "labels"), pixels.scene) as local,
    ):
        edited = local.apply(model.map_edits, lambda w: labels[w.toslices()], model.classifier)
        for window, part in local.tiles(edited, "Editing"):
            finished[window.toslices()] = part
    return finished


def _lazy_labels(model: Model, scene: ArrayScene, force: bool) -> Any:
    from dask.array.overlap import ensure_minimum_chunksize, overlap

    if model.map_edits:
        raise UsageError(
            "the model cleans its map (--majority, --min-area or --segments), which a lazy array "
            "cannot do; call .compute() on the input first, or use isoseg.classify(model=...)"
        )
    halo = max((FEATURES[name].halo for name in model.features.names), default=0)
    rows, columns = (
        ensure_minimum_chunksize(min(max(halo, 1), sum(sizes)), sizes)
        for sizes in scene.data.chunks[1:]
    )
    depths = {0: 0, 1: halo * (len(rows) > 1), 2: halo * (len(columns) > 1)}
    data = scene.data.rechunk((-1, rows, columns))
    data = overlap(data, depths, "none") if halo else data
    described = replace(scene, data=np.empty((0, 0, 0), scene.data.dtype))
    edges = np.cumsum([0, *rows]), np.cumsum([0, *columns])
    work = partial(_chunk_labels, model, described, edges, halo, force)
    kind = np.empty((0, 0), np.uint8)
    return data.map_blocks(work, drop_axis=0, chunks=(rows, columns), meta=kind, token="predict")


def _chunk_labels(
    model: Model,
    described: ArrayScene,
    edges: tuple[np.ndarray, np.ndarray],
    halo: int,
    force: bool,
    pixels: np.ndarray,
    block_id: tuple[int, int] = (0, 0),
) -> np.ndarray:
    spans = (edge[at : at + 2].tolist() for edge, at in zip(edges, block_id, strict=True))
    window = Window.from_slices(*spans)
    wide, _ = described.grid.widen(window, halo)
    scene = replace(described, data=pixels, origin=(wide.row_off, wide.col_off))
    if not force:
        _check_units(model, scene)
    return Labeler(model.features.added_to(scene), model)(window).labels


def _check_units(model: Model, scene: ArrayScene) -> None:
    """A chunk may hold nothing but one unusual cover, so only other units can be told."""
    _, height, width = scene.data.shape
    thinned = replace(
        scene, data=scene.data[:, :: height // 64 + 1, :: width // 64 + 1], origin=(0, 0)
    )
    tile = thinned.read(Window(0, 0, *thinned.data.shape[:0:-1]))
    values = scene.values(tile.pixels[:, tile.mask])
    level, usual = level_of(values), np.abs(model.classifier.centers[:, : len(values)]).max()
    fits = usual / (10 * MOST_RATIO) < level < MOST_RATIO * usual
    if values.shape[1] >= FEWEST_PIXELS and level and not fits:
        raise ModelError(
            f"the model does not fit {scene.name}: its values are about {level:.4g}, and the "
            f"model's up to {usual:.4g}; check its units, or use force=True"
        )


def _placed(labels: Any, data: Any, scene: ArrayScene, model: Model) -> Any:
    """A DataArray where `data` is, with the classes as CF flags."""
    band, y, x = data.dims
    coords = {name: item for name, item in data.coords.items() if band not in item.dims}
    attrs = {
        "long_name": "class",
        "flag_values": [item.value for item in model.classes],
        "flag_meanings": " ".join("_".join(item.name.split()) for item in model.classes),
    }
    result = type(data)(labels, coords, (y, x), "classes", attrs)
    result.rio.set_spatial_dims(x, y, inplace=True).rio.write_nodata(0, inplace=True)
    if scene.grid.crs:
        result.rio.write_crs(scene.grid.crs, data.rio.grid_mapping, inplace=True)
    if scene.grid.transform:
        result.rio.write_transform(scene.grid.transform, inplace=True)
    if _marks_corners(data):
        log.warning(
            "The array's coordinates are pixel corners, which rioxarray takes for centers, so a "
            'saved map would lie half a pixel off; give stackstac.stack xy_coords="center".'
        )
    return result


def _marks_corners(data: Any) -> bool:
    """stackstac's default. Its `spec` keeps the true grid, also when the array is cropped."""
    transform = getattr(data.attrs.get("spec"), "transform", None)
    if transform is None or "x" not in data.coords:
        return False
    column = (float(data.x[0]) - transform.c) / transform.a
    return bool(abs(column - round(column)) < 1e-3)
