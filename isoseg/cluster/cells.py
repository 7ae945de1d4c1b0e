"""A summary of the points in a few thousand small cells, on which moves are tried cheaply.

Unlike a subsample, it has no sampling noise, and it gives rare values cells of their own.
"""

from dataclasses import dataclass, field

import numpy as np

from isoseg.cluster.partition import Partition
from isoseg.jit import kernel

MOST_POINTS = 200_000
SETTLED = 0.002  # The share of cells that may still change class.
MOST_ROUNDS = 60


@dataclass(frozen=True)
class Cells:
    means: np.ndarray
    """(dimension, cell). There are fewer than were asked for only if each holds one value."""
    weights: np.ndarray
    scatter: np.ndarray
    """Each cell's sum of squared distances to its mean."""
    spherical: bool
    anchors: list[np.ndarray] = field(default_factory=list)
    """Where centers are held fixed, in trials and in the run itself."""

    @classmethod
    def of(cls, points: np.ndarray, count: int, spherical: bool = False) -> "Cells":
        total = points.shape[1]
        if total > MOST_POINTS:
            points = points[:, np.sort(np.random.default_rng(0).integers(total, size=MOST_POINTS))]
        rows = np.array(points.T, order="C")
        spans = np.zeros((count, 2), np.int64)
        means, scatter = np.zeros((2, count, len(points)))
        found = _divide(rows, spans, means, scatter, np.zeros(count))
        weight = total / len(rows)
        return cls(
            np.ascontiguousarray(means[:found].T, np.float32),
            weight * (spans[:found, 1] - spans[:found, 0]),
            weight * scatter[:found].sum(axis=1),
            spherical,
        )

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def exact(self) -> bool:
        return not self.scatter.any()

    def settle(self, centers: np.ndarray, rounds: int = MOST_ROUNDS) -> Partition:
        """Run k-means on the cells."""
        trial = Partition(
            self.means,
            centers,
            weights=self.weights,
            spherical=self.spherical,
            anchors=self.anchors,
        )
        for _ in range(rounds):
            changed = trial.assign()
            trial.update()
            if changed <= SETTLED:
                break
        return trial

    def inertia(self, trial: Partition) -> float:
        """Of the points behind a partition of the cells."""
        return trial.inertia + float(self.scatter.sum())

    def radii(self, trial: Partition) -> np.ndarray:
        """Each class's root mean square distance from its center."""
        hidden = np.bincount(trial.labels, self.scatter, len(trial)) / np.maximum(trial.sizes, 0.5)
        return np.sqrt(trial.variances.sum(axis=1) + hidden)

    def widest_spread(self, trial: Partition, label: int) -> np.ndarray:
        """A class's first principal axis, one standard deviation long."""
        inside = trial.labels == label
        offsets, weights = (
            self.means[:, inside] - trial.centers[label, :, None],
            self.weights[inside],
        )
        variances, axes = np.linalg.eigh((offsets * weights) @ offsets.T / max(weights.sum(), 0.5))
        return axes[:, -1] * np.sqrt(max(variances[-1], 0))


@kernel
def _divide(
    rows: np.ndarray, spans: np.ndarray, means: np.ndarray, scatter: np.ndarray, totals: np.ndarray
) -> int:
    """Keep cutting the cell with the most scatter, at the mean of its widest dimension."""
    spans[0, 1] = len(rows)
    totals[0] = _describe(rows, means[0], scatter[0])
    for new in range(1, len(spans)):
        cell = _largest(totals[:new])
        if totals[cell] == 0:
            return new
        widest = _largest(scatter[cell])
        start, stop = spans[cell, 0], spans[cell, 1]
        cut = start + _gather_below(rows[start:stop], widest, means[cell, widest])
        spans[cell, 1], spans[new, 0], spans[new, 1] = cut, cut, stop
        totals[cell] = _describe(rows[start:cut], means[cell], scatter[cell])
        totals[new] = _describe(rows[cut:stop], means[new], scatter[new])
    return len(spans)


@kernel
def _largest(values: np.ndarray) -> int:
    best, highest = 0, values[0]
    for i in range(len(values)):
        if values[i] > highest:
            best, highest = i, values[i]
    return best


@kernel
def _gather_below(rows: np.ndarray, dimension: int, limit: float) -> int:
    low, high = 0, len(rows) - 1
    while low <= high:
        if rows[low, dimension] < limit:
            low += 1
        elif rows[high, dimension] >= limit:
            high -= 1
        else:
            first, second = rows[low], rows[high]
            for d in range(len(first)):
                first[d], second[d] = second[d], first[d]
    return low


@kernel
def _describe(rows: np.ndarray, mean: np.ndarray, scatter: np.ndarray) -> float:
    # Measured from the first point, so that equal points have a scatter of exactly 0.
    first, total = rows[0], 0.0
    for d in range(len(mean)):
        mean[d] = scatter[d] = 0
    for i in range(len(rows)):
        row = rows[i]
        for d in range(len(mean)):
            offset = np.float64(row[d] - first[d])
            mean[d] += offset
            scatter[d] += offset * offset
    for d in range(len(mean)):
        scatter[d] -= mean[d] * mean[d] / len(rows)
        mean[d] = first[d] + mean[d] / len(rows)
        total += scatter[d]
    return total
