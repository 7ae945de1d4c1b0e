"""The order in which the adaptive rules look for a move."""

import numpy as np

from isoseg.cluster import shapes
from isoseg.cluster.adaptive import merging, rare, search, splitting
from isoseg.cluster.adaptive.trials import Trials
from isoseg.cluster.cells import Cells
from isoseg.cluster.loop import Step, Stop
from isoseg.cluster.moves import Move
from isoseg.cluster.partition import Partition, center_distances
from isoseg.options.fit import ClusterOptions

ROUGHLY_STABLE = 0.05
MOST_REFILLS = 10


class AdaptiveRules:
    def __init__(
        self, cells: Cells, options: ClusterOptions, min_size: int, random: np.random.Generator
    ) -> None:
        self.trials, self.options = Trials(cells, options, min_size, random), options
        self._wanted_size = min_size
        self._survey: shapes.Survey | None = None
        self._refills = self._forced_merges = self._searched_at = 0
        self._moved = self._resting = False

    def too_small(self, sizes: np.ndarray) -> np.ndarray:
        return sizes < self.trials.min_size - 0.5

    def revise(self, partition: Partition, step: Step) -> Move | Stop | None:
        move = self._into_range(partition)
        if not move and self._is_time_to_look(step):
            move = self._look(partition)
            self._resting = not move
            if move and step.last:  # No iteration is left for it.
                return None
        self._moved = bool(move)
        return move or (Stop(True, "stable") if step.stable else None)

    def _into_range(self, partition: Partition) -> Move | None:
        """The range of -k comes before every threshold."""
        trials = self.trials
        if len(partition) > trials.most:
            self._forced_merges = max(self._forced_merges, len(partition) - trials.most)
            return merging.merge_to_most(trials, partition)
        if len(partition) >= trials.fewest:
            return None
        self._refills += 1
        if self._refills > MOST_REFILLS:  # The data has no such number of classes of this size.
            trials.min_size = max(trials.min_size * 3 // 4, 1)
            if self.options.min_size is not None:  # Bend it no further than -k demands.
                trials.most = trials.fewest
        return splitting.split_to_fewest(trials, partition, by_size=self._refills > 2)

    def _is_time_to_look(self, step: Step) -> bool:
        if self._moved:
            return True
        if self._resting:  # Small shifts can only matter to a threshold.
            return step.stable and (self.trials.max_std, self.trials.min_distance) != (None, None)
        hurry = step.number > self.options.iterations / 4
        return hurry or step.stable or step.changed < ROUGHLY_STABLE

    def _look(self, partition: Partition) -> Move | None:
        trials = self.trials
        survey = self._survey = self._survey or shapes.Survey(partition)
        survey.refresh()
        current = trials.cells.settle(partition.centers)
        given = trials.min_distance
        return (
            (None if given is None else merging.merge_close(trials, partition, given))
            or splitting.split_humps(trials, survey, partition, current)
            or (merging.merge_gaussian(trials, survey, partition) if given is None else None)
            or splitting.split_wide(trials, survey, partition, current)
            or self._search(current)
            or rare.rescue(trials, survey, partition, current)
            or (merging.merge_alike(trials, survey, current) if given is None else None)
        )

    def _search(self, current: Partition) -> Move | None:
        # Where a threshold decides what is split, a lower inertia is not the goal.
        if self.trials.max_std is not None or 0 < self._searched_at >= len(current) - 2:
            return None
        self._searched_at = len(current)
        return search.improve(self.trials, current)

    def remarks(self, partition: Partition) -> list[str]:
        options, overridden = self.options, []
        if options.min_size is not None and partition.sizes.min() < self._wanted_size:
            overridden.append(f"--min-size {options.min_size}")
        widest, closest = partition.largest_stds.max(), center_distances(partition.centers).min()
        at_most, at_fewest = (
            len(partition) >= self.trials.most,
            len(partition) <= self.trials.fewest,
        )
        if options.max_std is not None and at_most and widest > options.max_std:
            overridden.append(f"--max-std {options.max_std:g}")
        if options.min_distance is not None and at_fewest and closest < options.min_distance:
            overridden.append(f"--min-distance {options.min_distance:g}")
        if self._forced_merges > self.trials.most_merges:
            overridden.append(f"--max-merges {options.max_merges}")
        counts = ":".join(map(str, sorted(set(options.classes))))
        remarks = [f"The class count, -k {counts}, overrode {given}." for given in overridden]
        if options.max_std is not None and not at_most and widest > options.max_std:
            rival = "" if options.min_distance is None else " or be merged by --min-distance"
            remarks.append(
                f"Some classes stay wider than --max-std {options.max_std:g}, as their halves "
                f"would be smaller than --min-size {self.trials.min_size}{rival}."
            )
        return remarks
