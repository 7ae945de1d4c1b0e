"""Gives each SLIC superpixel the commonest class of its pixels.

Tiles are fixed, start from one lattice of seeds and overlap widely, so that two tiles find the
same superpixels along the edge that they share.
"""

from collections.abc import Callable

import numpy as np
from rasterio.windows import Window

from isoseg.cluster.classifier import Classifier
from isoseg.cluster.space import Space
from isoseg.model.labeling import projected_chunks, stored_space
from isoseg.scene.base import Scene

LONGEST_STEP = 100
TILE_SIDE = 768
HALO_STEPS = 5
AXES = 3
ROUNDS = 5
COMPACTNESS = 0.25  # The least contrast, in deviations of the classes, that outweighs a step.
LIMIT = 8.0


class Segmenter:
    """Call it with each of its `windows`. `step` is the side of a typical superpixel."""

    def __init__(
        self,
        read: Callable[[Window], np.ndarray],
        scene: Scene,
        classifier: Classifier,
        step: int,
    ) -> None:
        self._read, self._scene, self._step = read, scene, step
        side = TILE_SIDE // step * step
        self.windows = scene.grid.tiling(side, side)
        self._space = stored_space(classifier, scene)
        # SLIC's time grows with the bands; a few axes hold what tells the classes apart.
        centers = classifier.scaled_centers
        origin = centers.mean(axis=0)
        spread = np.full_like(origin, np.linalg.norm(centers.std(axis=0)) or 1)
        axes = np.linalg.svd(centers - origin, full_matrices=False)[2][:AXES]
        self._axes = Space(origin, spread, components=axes)

    def __call__(self, window: Window) -> np.ndarray:
        wide, inner = self._scene.grid.widen(window, HALO_STEPS * self._step)
        labels = self._read(wide)
        if not labels[inner].any():
            return labels[inner]
        return _commonest(labels, self.superpixels(wide))[inner]

    def superpixels(self, window: Window) -> np.ndarray:
        from skimage.segmentation import slic

        # Far from any real pixel, so that a gap gets superpixels of its own.
        image = np.full((window.height * window.width, AXES), 2 * LIMIT, np.float32)
        for run, points, valid in projected_chunks(self._scene.read(window), self._space):
            reduced = self._axes.project(points).clip(-LIMIT, LIMIT).T
            image[run][valid] = np.pad(reduced[valid], ((0, 0), (0, AXES - reduced.shape[1])))
        image = image.reshape(window.height, window.width, AXES)
        # Whole steps put slic's seeds on the lattice.
        rims = (0, -window.height % self._step), (0, -window.width % self._step), (0, 0)
        image = np.pad(image, rims, "edge")
        found = slic(
            image,
            n_segments=image.shape[0] * image.shape[1] // self._step**2,
            # slic divides the image by its range, which differs from tile to tile.
            compactness=COMPACTNESS / (float(np.ptp(image)) or 1),
            max_num_iter=ROUNDS,
            # SLICO: in a noisy scene, plain SLIC's fragments would join into huge superpixels.
            slic_zero=True,
            convert2lab=False,
            min_size_factor=0.25,
        )
        return found[: window.height, : window.width]


def _commonest(labels: np.ndarray, superpixels: np.ndarray) -> np.ndarray:
    """In a tie the lowest class wins. 0 does not vote, and stays 0."""
    pairs, votes = np.unique((superpixels * 256 + labels)[labels > 0], return_counts=True)
    best = np.zeros(superpixels.max() + 1, np.int64)
    np.maximum.at(best, pairs // 256, votes * 256 + 255 - pairs % 256)
    return (255 - best % 256).astype(np.uint8)[superpixels] * (labels > 0)
