"""The steps from a model and an open scene to a map, which several commands share."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.windows import Window

from isoseg import progress
from isoseg.classmap.files import write_map
from isoseg.classmap.geotiff import write_geotiff
from isoseg.classmap.legend import Legend
from isoseg.classmap.tally import Tally
from isoseg.model.labeling import NO_CONFIDENCE, Labeler
from isoseg.model.model import Model
from isoseg.model.statistics import Statistics
from isoseg.options.output import MapOptions
from isoseg.options.run import RunOptions
from isoseg.post.editing import Editor, Labels, check_edits, editor
from isoseg.scene.base import Scene
from isoseg.scene.plan import Reading
from isoseg.scene.sampling import no_valid_pixel
from isoseg.workflows.distributing import ClusterEditor, with_labels

Watcher = Callable[[Window, np.ndarray], None]
"""Is shown each tile of the finished map."""


@dataclass(frozen=True)
class MapResult:
    """What a command that writes a class map returns."""

    path: Path
    legend: Legend
    model: Model | None = None
    picture: Path | None = None
    report: Path | None = None

    def summary(self) -> dict[str, Any]:
        """As --json prints it."""
        paths = {"map": self.path, "picture": self.picture, "report": self.report}
        summary: dict[str, Any] = {name: str(path) for name, path in paths.items() if path}
        summary["classes"] = self.legend.records()
        return summary | (self.model.fit.summary() if self.model else {})


def write_classified(
    reading: Reading,
    model: Model,
    path: Path,
    options: MapOptions,
    *,
    confidence: Path | None = None,
    check_fit: bool = False,
    run: RunOptions | None = None,
    watch: Watcher | None = None,
) -> Legend:
    """Write the model's finished map as a GeoTIFF at `path`, and return its legend.

    `reading.workers` classify the tiles. The model's `map_edits` follow within the threads and
    the memory of `run`, on this machine as far as they need no pixels.
    """
    scene, run = reading.scene, run or RunOptions()
    check_edits(model.map_edits, scene.grid, run)
    total: Statistics | None = None

    def tiles() -> Iterator[tuple[Window, np.ndarray]]:
        nonlocal total
        labeled = reading.workers.map(Labeler(scene, model, bool(confidence)), reading.windows)
        for tile in progress.track(labeled, "Classifying", len(reading.windows)):
            total = total + tile.statistics if total else tile.statistics
            if tile.confidence is not None:
                second.write(tile.window, tile.confidence)
            yield tile.window, tile.labels
        if not total or not total.valid:
            raise no_valid_pixel(scene)
        if check_fit:
            total.check_fit(model, scene.bands, scene.name)

    with ExitStack() as stack:
        if confidence:
            writing = write_geotiff(confidence, scene.grid, options, nodata=NO_CONFIDENCE)
            second = stack.enter_context(writing)
        if model.map_edits:
            local = stack.enter_context(editor(scene.grid, reading.windows, run, path, scene))
            if reading.workers.remote:
                local = ClusterEditor(**vars(local), cluster=reading.workers)
            labels = local.apply(model.map_edits, local.store(tiles()), model.classifier)
            return write_measured(local, labels, model, path, options, watch)
        tally = write_map(path, scene.grid, model.classes, _watched(tiles(), watch), options)
    assert total
    return _legend(tally, total, model, scene)


def write_measured(
    local: Editor,
    labels: Labels,
    model: Model,
    path: Path,
    options: MapOptions,
    watch: Watcher | None = None,
) -> Legend:
    """Write edited labels, and measure the spectra of their classes in the editor's scene."""
    assert local.scene
    scene, measure = local.scene, partial(_measure, Labeler(local.scene, model))
    total: Statistics | None = None

    def measured(window: Window) -> tuple[np.ndarray, Statistics]:
        found = labels(window)
        return found, measure(window, found)

    def tiles() -> Iterator[tuple[Window, np.ndarray]]:
        nonlocal total
        if isinstance(local, ClusterEditor):
            outcomes = with_labels(local.cluster, measure, local.tiles(labels, "Writing"))
        else:
            outcomes = local.tiles(measured, "Writing")
        for window, (found, statistics) in outcomes:
            total = total + statistics if total else statistics
            yield window, found

    tally = write_map(path, scene.grid, model.classes, _watched(tiles(), watch), options)
    assert total
    return _legend(tally, total, model, scene)


def _measure(labeler: Labeler, window: Window, labels: np.ndarray) -> Statistics:
    return labeler.statistics(window, labeler.scene.read(window), np.ascontiguousarray(labels))


def _watched(
    tiles: Iterator[tuple[Window, np.ndarray]], watch: Watcher | None
) -> Iterator[tuple[Window, np.ndarray]]:
    for tile in tiles:
        if watch:
            watch(*tile)
        yield tile


def _legend(tally: Tally, total: Statistics, model: Model, scene: Scene) -> Legend:
    names = [band.name for band in scene.bands[: len(model.bands)]]
    return tally.legend(model.classes, names, total.spectra(scene.bands))
