"""Applies a model to one tile at a time, on a thread or on another machine."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from rasterio.windows import Window

from isoseg.cluster.classifier import Classifier
from isoseg.cluster.space import Space
from isoseg.jit import kernel
from isoseg.model.edits import Recode, Split
from isoseg.model.model import Model
from isoseg.model.statistics import Statistics
from isoseg.scene.base import Scene, Tile

CHUNK_VALUES = 2**18
NO_CONFIDENCE = 255


@dataclass(frozen=True)
class LabeledTile:
    window: Window
    labels: np.ndarray
    """Class values; 0 where the pixel is not valid."""
    confidence: np.ndarray | None
    statistics: Statistics


def stored_space(classifier: Classifier, scene: Scene) -> Space:
    """The classifier's space, as reached from the numbers in the scene's tiles."""
    return classifier.space.for_stored(*np.array([(b.scale, b.offset) for b in scene.bands]).T)


def projected_chunks(tile: Tile, space: Space) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """Runs of a tile's pixels that fit the processor's cache: place, points and validity."""
    pixels = tile.flat
    # Not a power of two, with which all the bands would compete for the same cache lines.
    step = CHUNK_VALUES // max(len(pixels), 4) // 64 * 64 + 32
    all_valid = np.ones(step, bool)
    for start in range(0, pixels.shape[1], step):
        run = slice(start, min(start + step, pixels.shape[1]))
        valid = all_valid[: run.stop - start] if tile.valid is None else tile.valid.ravel()[run]
        if tile.valid is None or valid.any():
            with np.errstate(all="ignore"):  # Invalid pixels may hold anything.
                points = space.project(pixels, run)
            yield run, points, valid


class Labeler:
    """Call it with a window. `scene` has the model's bands, and then its features.

    It applies the model's `tile_edits`. Its labels are final unless the model has `map_edits`.
    """

    def __init__(self, scene: Scene, model: Model, confidence: bool = False) -> None:
        self.scene, self.model, self.confidence = scene, model, confidence
        self._space = stored_space(model.classifier, scene)
        self._values = np.array([0, *model.values], np.uint8)

    def __call__(self, window: Window) -> LabeledTile:
        tile, classifier = self.scene.read(window), self.model.classifier
        labels = np.zeros(window.height * window.width, np.uint8)
        confidence = np.full_like(labels, NO_CONFIDENCE) if self.confidence else None
        limit, beyond = np.float32(self.model.reach**2 * 1.001), 0
        for run, points, valid in projected_chunks(tile, self._space):
            runner_up = None if confidence is None else np.empty(len(valid), np.float32)
            found, costs = classifier.assign(points, runner_up)
            beyond += _record(found, costs, valid, limit, labels[run])
            if confidence is not None and runner_up is not None:
                percent = np.rint(100 * classifier.confidence(costs, runner_up))
                np.copyto(confidence[run], percent, "unsafe", where=valid)
        if (self._values != np.arange(len(self._values))).any():
            labels = self._values[labels]

        labels = labels.reshape(window.height, window.width)
        for edit in self.model.tile_edits:
            if isinstance(edit, Recode):
                labels = edit.table.take(labels)
            elif isinstance(edit, Split):
                labels = split_labels(edit, labels, tile, self.scene)
        statistics = self.statistics(window, tile, labels, beyond)
        shaped = None if confidence is None else confidence.reshape(labels.shape)
        return LabeledTile(window, labels, shaped, statistics)

    def statistics(
        self, window: Window, tile: Tile, labels: np.ndarray, beyond: int = 0
    ) -> Statistics:
        origin = self._space.origin[: len(self.model.bands)]
        return Statistics.of_tile(self.scene.grid, window, tile, labels, origin, beyond)


def split_labels(edit: Split, labels: np.ndarray, tile: Tile, scene: Scene) -> np.ndarray:
    """A copy of a tile's labels, in which the pixels of one class are classified again."""
    members = members_of(edit.value, labels, tile)
    chosen = Tile(tile.flat.compress(members.ravel(), axis=1)[:, None], None)
    values, found = np.array(edit.values, np.uint8), np.empty(chosen.flat.shape[1], np.uint8)
    for run, points, _ in projected_chunks(chosen, stored_space(edit.classifier, scene)):
        found[run] = values[edit.classifier.assign(points)[0]]
    labels = labels.copy()
    labels[members] = found
    return labels


def members_of(value: int, labels: np.ndarray, tile: Tile) -> np.ndarray:
    return labels == value if tile.valid is None else (labels == value) & tile.valid


@kernel
def _record(
    found: np.ndarray, costs: np.ndarray, valid: np.ndarray, limit: np.float32, labels: np.ndarray
) -> int:
    """Number valid pixels from 1, and count those whose cost is above the limit."""
    beyond = np.int32(0)
    for i in range(len(found)):
        labels[i] = (found[i] + 1) * valid[i]
        beyond = np.int32(beyond + (valid[i] & (costs[i] > limit)))
    return int(beyond)
