"""Rules that take their thresholds from the data, and try every move before making it."""

from collections.abc import Iterator

import numpy as np

from isoseg.cluster import shapes
from isoseg.cluster.cells import Cells
from isoseg.cluster.loop import Step, Stop
from isoseg.cluster.moves import Move, halves_along, lowest_pairs, merge_costs
from isoseg.cluster.partition import Partition, center_distances
from isoseg.cluster.search import improve
from isoseg.options.fit import MAX_CLASSES, ClusterOptions

WORTH_A_CLASS = 0.006
"""How much a class must shrink the typical class radius, as a share of the whole cloud's."""
DISTINCT_RADII = 2.5
COMPACT = 1.3
ROUGHLY_STABLE = 0.05
TEST_MEMBERS = 3000
HUMP_MEMBERS = 100_000


class AdaptiveRules:
    def __init__(
        self, cells: Cells, options: ClusterOptions, min_size: int, random: np.random.Generator
    ) -> None:
        self.cells, self.options, self.random = cells, options, random
        self.fewest, self.most = (min(count, len(cells)) for count in options.classes)
        self.wanted_size = min_size
        self.min_size = min(min_size, max(int(cells.weights.sum()) // self.fewest, 1))
        self.most_merges = MAX_CLASSES if options.max_merges is None else options.max_merges
        self._whole_inertia = cells.inertia(cells.settle(cells.means.T[:1], 1))
        self._steps: np.ndarray | None = None
        self._made: list[tuple[int, np.ndarray]] = []
        self._refills = self._rescued = 0
        self._moved = self._resting = False
        self._searched_at = 0

    def too_small(self, sizes: np.ndarray) -> np.ndarray:
        return sizes < self.min_size

    def revise(self, partition: Partition, step: Step) -> Move | Stop | None:
        move = self._into_range(partition)
        if not move and self._is_time_to_look(step):
            move = self._look(partition)
            self._resting = not move
            if move and step.last:  # No iteration is left for it.
                return None
        self._moved = bool(move)
        return move or (Stop(True, "stable") if step.stable else None)

    def _is_time_to_look(self, step: Step) -> bool:
        if self._resting:  # Small shifts can only matter to a threshold.
            return step.stable and (self.options.max_std, self.options.min_distance) != (None, None)
        hurry = step.number > self.options.iterations / 4
        return self._moved or hurry or step.stable or step.changed < ROUGHLY_STABLE

    def _look(self, partition: Partition) -> Move | None:
        current = self.cells.settle(partition.centers)
        return (
            self._merge_close(partition)
            or self._split_wide(partition, current)
            or self._search(current)
            or self._split_humps(partition, current)
            or self._merge_needless(partition, current)
        )

    # The range of -k comes before every threshold.

    def _into_range(self, partition: Partition) -> Move | None:
        move = Move(partition.centers)
        if len(partition) > self.most:
            current = partition
            while len(current) > self.most:
                costs = merge_costs(current.centers, current.sizes)
                pairs = lowest_pairs(costs, max((len(current) - self.most) // 4, 1))
                move = move.merge(pairs, current.sizes, "too many classes")
                current = self.cells.settle(move.centers, 1)
        elif len(partition) < self.fewest:
            self._refills += 1
            if self._refills > 10:  # The data has no such number of classes of this size.
                self.min_size = self.min_size * 3 // 4 or 1
            move = self._refill(move)
        return move if move.events else None

    def _refill(self, move: Move) -> Move:
        while (missing := self.fewest - len(move.centers)) > 0:
            current = self.cells.settle(move.centers, 3)
            scatter = current.sizes * current.variances.sum(axis=1)
            divisible = np.bincount(current.labels, minlength=len(current)) > 1
            # After a failure, turn to large classes, whose halves will not be dropped.
            merit = divisible * (scatter if self._refills < 3 else current.sizes)
            move = move.settled_at(current.centers)
            for label in np.argsort(-merit)[: min(missing, max(divisible.sum() // 2, 1))]:
                move = move.split(label, self._halves(current, label), "too few classes")
        return move

    # Splits.

    def _halves(self, current: Partition, label: int) -> np.ndarray:
        offset = self.options.split_factor * self.cells.widest_spread(current, label)
        return halves_along(current.centers[label], offset)

    def _split_wide(self, partition: Partition, current: Partition) -> Move | None:
        """Split each class that is too wide, widest first, if its halves then stand."""
        limit, move, failures = self.options.max_std, Move(current.centers), 0
        for label in np.argsort(-current.sizes * current.variances.sum(axis=1)):
            if len(current) >= self.most or (limit is None and failures == 4):
                break
            if limit is not None and partition.largest_stds[label] <= limit:
                continue
            if limit is None and shapes.is_gaussian(partition.members(label, most=TEST_MEMBERS)):
                continue
            proposal = move.split(label, self._halves(current, label), "too wide")
            trial = self.cells.settle(proposal.centers)
            worthwhile = limit is not None or self._shrinkage(current, trial) > WORTH_A_CLASS
            if worthwhile and self._stands(trial) and self._is_new(current, label):
                move, current = proposal.settled_at(trial.centers), trial
            else:
                failures += 1
        return move if move.events else None

    def _split_humps(self, partition: Partition, current: Partition) -> Move | None:
        """Split a class of two humps. If -k leaves no room, a distinct one displaces a class."""
        full = len(current) >= self.most
        if full and (not self.most_merges or self._rescued >= len(current) // 3):
            return None
        limit = self.options.max_std
        for label, halves in self._humped_classes(partition):
            if (
                limit is not None
                and self.fewest < self.most
                and partition.largest_stds[label] <= limit
            ):
                continue
            move = Move(current.centers).split(label, halves, "rare cover" if full else "two humps")
            trial = self.cells.settle(move.centers)
            if not self._stands(trial) or not self._holds(trial, label, halves):
                continue
            if full:
                distinct = self._distinct(trial)
                costs = merge_costs(trial.centers, trial.sizes)
                costs[distinct, :] = costs[:, distinct] = np.inf
                if not distinct[-1] or not (pairs := lowest_pairs(costs, 1)):
                    continue
                move = move.settled_at(trial.centers).merge(pairs, trial.sizes, "room needed")
                trial = self.cells.settle(move.centers)
                if not (self._distinct(trial)[-1] and self._stands(trial)):
                    continue
            if self._is_new(current, label):
                self._rescued += full
                self._searched_at *= not full
                return move.settled_at(trial.centers)
        return None

    def _humped_classes(self, partition: Partition) -> Iterator[tuple[int, np.ndarray]]:
        """Each class with two humps, and the means of its larger and its smaller one."""
        for label in range(len(partition)):
            members = partition.members(label, most=HUMP_MEMBERS)
            side = self._smaller_hump(partition, members, partition.sizes[label])
            if side is not None:
                yield label, np.array([members[:, s].mean(axis=1) for s in (~side, side)])

    def _smaller_hump(
        self, partition: Partition, members: np.ndarray, size: float
    ) -> np.ndarray | None:
        if self._steps is None:
            self._steps = shapes.value_steps(partition.points)
        return shapes.two_humps(members, self._steps, self.min_size * members.shape[1] / size)

    def _holds(self, trial: Partition, label: int, halves: np.ndarray) -> bool:
        """Whether the settled centers stayed with their humps."""
        drift = np.linalg.norm(trial.centers[[label, -1]] - halves, axis=1).max()
        return bool(drift < 0.25 * np.linalg.norm(halves[0] - halves[1]))

    # Merges.

    def _merge_close(self, partition: Partition) -> Move | None:
        if self.options.min_distance is None:
            return None
        most = min(self.most_merges, len(partition) - self.fewest)
        pairs = lowest_pairs(center_distances(partition.centers), most, self.options.min_distance)
        return Move(partition.centers).merge(pairs, partition.sizes, "too close") if pairs else None

    def _merge_needless(self, partition: Partition, current: Partition) -> Move | None:
        """Merge a pair that one Gaussian explains, or one that is not worth two classes."""
        if self.options.min_distance is not None or not self.most_merges:
            return None
        if len(current) <= self.fewest:
            return None
        costs = merge_costs(current.centers, current.sizes)
        neighbors = {(min(pair), max(pair)) for pair in enumerate(costs.argmin(axis=1).tolist())}
        tried = 0
        for pair in sorted(neighbors, key=lambda pair: costs[pair]):
            members = partition.members(*pair, most=HUMP_MEMBERS)
            gaussian = shapes.is_gaussian(members[:, :: members.shape[1] // TEST_MEMBERS + 1])
            if not gaussian and tried >= 2:
                continue
            if self._smaller_hump(partition, members, partition.sizes[[*pair]].sum()) is not None:
                continue
            limit = self.options.max_std
            if limit is not None and members.std(axis=1).max() > 0.95 * limit:
                continue
            reason = "one Gaussian" if gaussian else "too alike"
            move = Move(current.centers).merge([pair], current.sizes, reason)
            trial = self.cells.settle(move.centers)
            tried += 1
            if limit is not None and trial.largest_stds.max() > 0.95 * limit:
                continue
            # Well below the bar for a split, so that the two cannot undo each other.
            if gaussian or self._shrinkage(trial, current) < 0.6 * WORTH_A_CLASS:
                return move.settled_at(trial.centers)
        return None

    def _search(self, current: Partition) -> Move | None:
        # Where the count is chosen by a threshold, a lower inertia is not the goal.
        by_threshold = self.options.max_std is not None and self.fewest < self.most
        if by_threshold or (self._searched_at and self._searched_at >= len(current) - 2):
            return None
        self._searched_at = len(current)
        keep = self._distinct(current).sum() if self._rescued else 0

        def acceptable(trial: Partition) -> bool:
            return self._stands(trial) and self._distinct(trial).sum() >= keep

        factor = self.options.split_factor
        return improve(self.cells, current, self.most_merges, factor, acceptable, self.random)

    # Judging a trial.

    def _shrinkage(self, before: Partition, after: Partition) -> float:
        radii = np.sqrt(
            [self.cells.inertia(before), self.cells.inertia(after), self._whole_inertia]
        )
        return float((radii[0] - radii[1]) / radii[2])

    def _stands(self, trial: Partition) -> bool:
        """Whether no class would be dropped or merged by a threshold."""
        # Cells stand in for the points, so leave a margin unless each is a single value.
        size_margin, distance_margin = (1, 1) if self.cells.exact else (1.15, 1.03)
        if trial.sizes.min() < self.min_size * size_margin:
            return False
        if self.options.min_distance is None or not self.most_merges or self.fewest == self.most:
            return True
        return center_distances(trial.centers).min() >= self.options.min_distance * distance_margin

    def _distinct(self, trial: Partition) -> np.ndarray:
        """Which classes are compact, and several class radii from every other center."""
        radii = self.cells.radii(trial)
        typical = np.sqrt(trial.sizes @ radii**2 / trial.sizes.sum())
        distances = center_distances(trial.centers)
        reach = DISTINCT_RADII * np.maximum(radii, radii[distances.argmin(axis=1)])
        return (radii <= COMPACT * typical) & (distances.min(axis=1) >= reach)

    def _is_new(self, current: Partition, label: int) -> bool:
        """Record a split. The same one is never made twice, so the run cannot cycle."""
        center, near = current.centers[label], 0.25 * self.cells.radii(current)[label]
        for count, earlier in self._made:
            if count == len(current) and np.linalg.norm(center - earlier) <= near:
                return False
        self._made.append((len(current), center))
        return True

    def remarks(self, partition: Partition) -> list[str]:
        options, count, overridden = self.options, len(partition), []
        if options.min_size is not None and partition.sizes.min() < self.wanted_size:
            overridden.append(f"--min-size {options.min_size}")
        widest, closest = partition.largest_stds.max(), center_distances(partition.centers).min()
        if options.max_std is not None and count >= self.most and widest > options.max_std:
            overridden.append(f"--max-std {options.max_std:g}")
        if (
            options.min_distance is not None
            and count <= self.fewest
            and closest < options.min_distance
        ):
            overridden.append(f"--min-distance {options.min_distance:g}")
        return [f"-k overrode {threshold}." for threshold in overridden]
