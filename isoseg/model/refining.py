"""Moves the centers to the means of their classes over every pixel of a scene."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from rasterio.windows import Window

from isoseg import progress
from isoseg.cluster.classifier import Classifier
from isoseg.jit import kernel
from isoseg.model.labeling import projected_chunks, stored_space
from isoseg.scene.base import Scene
from isoseg.scene.plan import Reading

STEPS_PER_REACH = 2**16  # Whole steps add up exactly, so the order of tiles does not matter.
STRAY_REACHES = 20  # Pixels farther from their class than this would drag it away.


def refine(
    offsets: Callable[[Classifier, float, str], np.ndarray],
    classifier: Classifier,
    reach: float,
    passes: int,
) -> Classifier:
    """`offsets` makes a pass, as `scene_offsets` does for one scene."""
    for number in range(1, passes + 1 if reach else 0):
        sums = offsets(classifier, reach, f"Refining {number}/{passes}")
        shifts = sums[:, 1:] / sums[:, :1].clip(min=1) * reach / STEPS_PER_REACH
        shifts[list(classifier.anchored)] = 0
        space, before = classifier.space, classifier.scaled_centers
        moved = space.restore_centers(before + shifts) - space.restore_centers(before)
        classifier = replace(classifier, centers=classifier.centers + moved)
    return classifier


def scene_offsets(reading: Reading, classifier: Classifier, reach: float, stage: str) -> np.ndarray:
    work = partial(tile_offsets, reading.scene, classifier, reach)
    parts = reading.workers.map(work, reading.windows)
    return sum(progress.track(parts, stage, len(reading.windows)), np.zeros((1, 1), np.int64))


def tile_offsets(scene: Scene, classifier: Classifier, reach: float, window: Window) -> np.ndarray:
    """For each class, its pixel count and the sums of their offsets from its center, in steps."""
    centers = classifier.scaled_centers
    sums = np.zeros((len(centers), 1 + centers.shape[1]), np.int64)
    for _, points, valid in projected_chunks(scene.read(window), stored_space(classifier, scene)):
        labels, costs = classifier.assign(points)
        counted = valid & (costs <= (STRAY_REACHES * reach) ** 2)
        _add_offsets(points, labels, counted, centers, STEPS_PER_REACH / reach, sums)
    return sums


@kernel
def _add_offsets(
    points: np.ndarray,
    labels: np.ndarray,
    counted: np.ndarray,
    centers: np.ndarray,
    steps: float,
    sums: np.ndarray,
) -> None:
    for i in range(len(labels)):
        if counted[i]:
            center, row = centers[labels[i]], sums[labels[i]]
            row[0] += 1
            for d in range(len(center)):
                row[1 + d] += np.int64(np.rint((points[d, i] - center[d]) * steps))
