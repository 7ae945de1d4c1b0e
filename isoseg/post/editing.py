"""Applies edits to labels that are read a window at a time."""

import itertools
import math
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import rasterio
from rasterio.windows import Window

from isoseg import progress
from isoseg.classmap.geotiff import write_geotiff
from isoseg.classmap.reading import ClassMap
from isoseg.cluster.classifier import Classifier
from isoseg.errors import UsageError
from isoseg.grid import Grid, Tiling
from isoseg.model.edits import Edit, Majority, Recode, Segments, Sieve, Split
from isoseg.model.labeling import split_labels
from isoseg.options.output import MapOptions
from isoseg.options.run import RunOptions
from isoseg.parallel import Workers
from isoseg.post.majority import majority_filter
from isoseg.post.segments import LONGEST_STEP, Segmenter
from isoseg.post.sieving import check_room, sieve_file
from isoseg.post.sizes import in_pixels
from isoseg.scene.base import Scene
from isoseg.scene.plan import GDAL_CACHE_BYTES, thread_bytes

Outcome = TypeVar("Outcome")
Labels = Callable[[Window], np.ndarray]
"""Gives the byte labels of any window, on any thread; 0 is nodata."""


@dataclass(frozen=True)
class LabelFile:
    path: str
    valid: int
    """How many of its labels are not 0."""

    def __call__(self, window: Window) -> np.ndarray:
        with rasterio.open(self.path) as dataset:
            return dataset.read(1, window=window)


def labels_of(class_map: ClassMap) -> Labels:
    valid = sum(row.pixels for row in class_map.legend.rows)
    return LabelFile(class_map.path, valid) if class_map.plain else class_map.read


def check_edits(edits: Iterable[Edit], grid: Grid, options: RunOptions) -> None:
    """Refuse now what could not be done on this grid."""
    for edit in edits:
        if isinstance(edit, Segments):
            segment_step(edit, grid)
        elif isinstance(edit, Sieve):
            in_pixels(edit.min_area, grid, "--min-area")
            check_room(grid, options)


def segment_step(edit: Segments, grid: Grid) -> int:
    pixels = in_pixels(edit.size, grid, "--segments")
    if not 4 <= pixels <= LONGEST_STEP**2:
        raise UsageError(
            f"--segments: a superpixel has from 4 to {LONGEST_STEP**2:,} pixels, not {pixels:,g}"
        )
    return round(math.sqrt(pixels))


@dataclass(frozen=True)
class Editor:
    grid: Grid
    windows: Tiling
    workers: Workers
    options: RunOptions
    folder: Path
    """For the labels between two passes."""
    scene: Scene | None
    """With the model's features. Splits and segments need it."""

    def apply(
        self, edits: Iterable[Edit], labels: Labels, classifier: Classifier | None = None
    ) -> Labels:
        """Segments need the model's classifier."""
        for edit in edits:
            labels = self._apply(edit, labels, classifier)
        return labels

    def _apply(self, edit: Edit, labels: Labels, classifier: Classifier | None) -> Labels:
        scene = self.scene
        match edit:
            case Recode():
                table = edit.table
                return (lambda window: table.take(labels(window))) if edit.changes else labels
            case Split():
                assert scene
                return lambda window: split_labels(edit, labels(window), scene.read(window), scene)
            case Majority():
                return partial(self._majority, labels, edit.side)
            case Segments():
                assert scene and classifier
                segmenter = Segmenter(labels, scene, classifier, segment_step(edit, self.grid))
                return self.store(self.tiles(segmenter, "Segmenting", segmenter.windows))
            case Sieve():
                return self._sieve(labels, edit)

    def _majority(self, labels: Labels, side: int, window: Window) -> np.ndarray:
        wide, inner = self.grid.widen(window, side // 2)
        return majority_filter(labels(wide), side)[inner]

    def _sieve(self, labels: Labels, edit: Sieve) -> Labels:
        size = math.ceil(in_pixels(edit.min_area, self.grid, "--min-area", warn=True))
        if size < 2:
            return labels
        if not isinstance(labels, LabelFile):
            labels = self.store(self.tiles(labels, "Preparing"))
        with progress.stage("Sieving"):
            sieved = sieve_file(labels.path, size, edit.connectivity, labels.valid, self.options)
        return lambda window: sieved[window.toslices()]

    def tiles(
        self, function: Callable[[Window], Outcome], stage: str, windows: Tiling | None = None
    ) -> Iterator[tuple[Window, Outcome]]:
        windows = windows or self.windows
        outcomes = progress.track(self.workers.map(function, windows), stage, len(windows))
        return zip(windows, outcomes, strict=True)

    def store(self, tiles: Iterable[tuple[Window, np.ndarray]]) -> LabelFile:
        paths = (self.folder / f"labels-{number}.tif" for number in itertools.count())
        path, valid = next(path for path in paths if not path.exists()), 0
        with write_geotiff(path, self.grid, MapOptions()) as writer:
            for window, labels in tiles:
                writer.write(window, labels)
                valid += int(np.count_nonzero(labels))
        return LabelFile(str(path), valid)


@contextmanager
def editor(
    grid: Grid, windows: Tiling, options: RunOptions, beside: Path, scene: Scene | None = None
) -> Iterator[Editor]:
    """It works on this machine, and keeps its temporary files beside the given file."""
    each = thread_bytes(windows.rows.step * windows.columns.step, scene)
    threads = max(min(options.thread_count, options.memory // each), 1)
    with (
        rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE_BYTES),
        tempfile.TemporaryDirectory(dir=beside.parent) as folder,
        Workers(threads) as workers,
    ):
        yield Editor(grid, windows, workers, options, Path(folder), scene)
