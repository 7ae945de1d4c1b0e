"""Starting centers."""

import numpy as np

from isoseg.cluster.cells import Cells
from isoseg.cluster.kernels import nearest


def kmeans_plus_plus(cells: Cells, count: int, random: np.random.Generator) -> np.ndarray:
    """Each center is drawn in proportion to its squared distance from those before it."""
    centers: list[np.ndarray] = []
    odds = cells.weights
    clearance = np.full(len(cells), np.inf)
    while len(centers) < count and odds.any():
        centers.append(cells.means[:, random.choice(len(cells), p=odds / odds.sum())])
        clearance = np.minimum(clearance, nearest(cells.means, centers[-1][None])[1])
        odds = cells.weights * clearance
    return np.array(centers, np.float64)


def starting_centers(
    method: str, points: np.ndarray, cells: Cells, count: int, random: np.random.Generator
) -> np.ndarray:
    if method == "random":
        return points[:, random.choice(points.shape[1], min(count, len(cells)), replace=False)].T
    if method == "diagonal":
        steps = np.linspace(-1, 1, count) if count > 1 else np.zeros(1)
        return points.mean(axis=1) + steps[:, None] * points.std(axis=1)
    centers = kmeans_plus_plus(cells, count, random)
    return cells.settle(centers).centers if method == "kmeans" else centers
