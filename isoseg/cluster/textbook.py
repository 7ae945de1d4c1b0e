"""The published schedule of Ball and Hall's ISODATA."""

import numpy as np

from isoseg.cluster.cells import Cells
from isoseg.cluster.loop import Step, Stop
from isoseg.cluster.moves import Move, halves_along, lowest_pairs
from isoseg.cluster.partition import Partition, center_distances
from isoseg.cluster.starts import kmeans_plus_plus
from isoseg.options.fit import MAX_CLASSES, ClusterOptions


def expected_count(options: ClusterOptions) -> int:
    return sum(options.classes) // 2


class TextbookRules:
    def __init__(
        self, cells: Cells, options: ClusterOptions, min_size: int, random: np.random.Generator
    ) -> None:
        self.options, self.min_size = options, min_size
        self.expected = expected_count(options)
        # Thresholds that are not given are those under which a k-means solution would stand.
        guide = cells.settle(kmeans_plus_plus(cells, self.expected, random))
        widest = float(guide.largest_stds.max())
        self.max_std = 1.1 * widest if options.max_std is None else options.max_std
        closest = min(center_distances(guide.centers).min() / 2, self.max_std)
        self.min_distance = closest if options.min_distance is None else options.min_distance
        self._split_states: set[tuple[int, int, str]] = set()
        self._undone_by = ""

    def too_small(self, sizes: np.ndarray) -> np.ndarray:
        small = sizes < self.min_size
        if small.any():
            self._undone_by = f"--min-size {self.min_size} drops"
        return small

    def revise(self, partition: Partition, step: Step) -> Move | Stop | None:
        count = len(partition)
        few = count <= self.expected / 2
        move = None
        if not step.last and (few or (step.number % 2 == 1 and count < 2 * self.expected)):
            move = self._split(partition, few)
        if move and self._is_repeat(partition, step):
            conflict = f"--max-std {self.max_std:.3g} splits what {self._undone_by} again"
            return Stop(False, f"cycling: {conflict}")
        if not move and not step.last:
            move = self._merge(partition)

        # Splits wait for odd iterations, so stable labels alone do not show that none is due.
        if step.stable and not move and not self._is_due(partition, step):
            return Stop(True, "stable")
        return move

    def _is_due(self, partition: Partition, step: Step) -> bool:
        few = len(partition) <= self.expected / 2
        may_split = len(partition) < 2 * self.expected and self._split(partition, few)
        return bool(may_split or (step.last and self._merge(partition)))

    def _split(self, partition: Partition, few: bool) -> Move | None:
        stds, sizes = np.sqrt(partition.variances), partition.sizes
        wanted = stds.max(axis=1) > self.max_std
        if wanted.any() and not few:
            spreads = _mean_distances(partition)
            wanted &= spreads > spreads @ sizes / sizes.sum()
            wanted &= sizes > 2 * (self.min_size + 1)
        move = Move(partition.centers)
        for label in np.flatnonzero(wanted)[: MAX_CLASSES - len(partition)]:
            band = stds[label].argmax()
            offset = self.options.split_factor * stds[label] * (np.arange(stds.shape[1]) == band)
            halves = halves_along(partition.centers[label], offset)
            move = move.split(label, halves, f"deviation {stds[label, band]:.3g}")
        return move if move.events else None

    def _merge(self, partition: Partition) -> Move | None:
        most = len(partition) if self.options.max_merges is None else self.options.max_merges
        pairs = lowest_pairs(center_distances(partition.centers), most, self.min_distance)
        if not pairs:
            return None
        self._undone_by = f"--min-distance {self.min_distance:.3g} merges"
        return Move(partition.centers).merge(pairs, partition.sizes, "too close")

    def _is_repeat(self, partition: Partition, step: Step) -> bool:
        state = step.number % 2, len(partition), f"{partition.inertia:.4g}"
        repeat = state in self._split_states
        self._split_states.add(state)
        return repeat

    def remarks(self, partition: Partition) -> list[str]:
        return []


def _mean_distances(partition: Partition) -> np.ndarray:
    offsets = partition.points - partition.centers.T.astype(np.float32)[:, partition.labels]
    distances = np.sqrt(np.einsum("dn,dn->n", offsets, offsets))
    return np.bincount(partition.labels, distances, len(partition)) / partition.sizes
