"""The bounds of a run, and how a move that was tried on the cells is judged."""

import numpy as np

from isoseg.cluster.cells import Cells
from isoseg.cluster.moves import halves_along
from isoseg.cluster.partition import Partition, center_distances
from isoseg.options.fit import MAX_CLASSES, ClusterOptions

WORTH_A_CLASS = 0.005
"""How much a class must shrink the typical class radius, as a share of the whole cloud's.

Unlike a fixed radius, this gives a similar count for clouds of few and of many dimensions.
"""
DISTINCT_RADII = 2.5
COMPACT = 1.3  # Times the typical class radius.


def sure_distances(partition: Partition) -> np.ndarray:
    """Between centers, less 1.5 standard errors: small classes can lie apart by chance."""
    distances = center_distances(partition.centers)
    errors = partition.largest_stds**2 / partition.sizes.clip(min=1)
    return np.maximum(distances - 1.5 * np.sqrt(np.add.outer(errors, errors)), 0)


class Trials:
    def __init__(
        self, cells: Cells, options: ClusterOptions, min_size: int, random: np.random.Generator
    ) -> None:
        self.cells, self.options, self.random = cells, options, random
        self.fewest, self.most = (min(count, len(cells)) for count in options.classes)
        self.min_size = min(min_size, max(round(cells.weights.sum()) // self.fewest, 1))
        self.most_merges = MAX_CLASSES if options.max_merges is None else options.max_merges
        # At a fixed count, -k leaves the thresholds nothing to decide.
        free = self.fewest < self.most
        self.max_std = options.max_std if free else None
        self.min_distance = options.min_distance if free and self.most_merges else None
        self.rescued = 0
        """How many rare covers have been given a class at the cost of another."""
        self._whole_inertia = cells.inertia(cells.settle(cells.means.T[:1], 1))
        self._splits: list[tuple[int, np.ndarray]] = []

    def halves(self, current: Partition, label: int) -> np.ndarray:
        offset = self.options.split_factor * self.cells.widest_spread(current, label)
        return halves_along(current.centers[label], offset)

    def shrinkage(self, before: Partition, after: Partition) -> float:
        inertias = self.cells.inertia(before), self.cells.inertia(after), self._whole_inertia
        return float((inertias[0] ** 0.5 - inertias[1] ** 0.5) / inertias[2] ** 0.5)

    def stands(self, trial: Partition, current: Partition) -> bool:
        """Whether no class of the trial would be dropped or merged by a threshold."""

        def clears(found: float, limit: float, margin: float, now: float) -> bool:
            # Cells stand in for the points, so what comes nearer to a limit must leave a margin.
            return found >= max(limit, min(0.99 * now, limit * (1 if self.cells.exact else margin)))

        if not clears(trial.sizes.min(), self.min_size, 1.15, current.sizes.min()):
            return False
        if self.min_distance is None:
            return True
        found, now = (sure_distances(partition).min() for partition in (trial, current))
        return clears(found, self.min_distance, 1.03, now)

    def distinct(self, trial: Partition) -> np.ndarray:
        """Which classes are compact, and several class radii from every other center."""
        radii = self.cells.radii(trial)
        typical = np.sqrt(trial.sizes @ radii**2 / trial.sizes.sum())
        distances = center_distances(trial.centers)
        reach = DISTINCT_RADII * np.maximum(radii, radii[distances.argmin(axis=1)])
        return trial.anchored | ((radii <= COMPACT * typical) & (distances.min(axis=1) >= reach))

    def first_split(self, current: Partition, label: int, center: np.ndarray) -> bool:
        """Record a split by a center in it. None is made twice, so the run cannot cycle."""
        near = 0.25 * self.cells.radii(current)[label]
        for count, earlier in self._splits:
            if count == len(current) and np.linalg.norm(center - earlier) <= near:
                return False
        self._splits.append((len(current), center))
        return True
