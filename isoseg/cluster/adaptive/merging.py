"""When classes merge. `partition` holds the points; `current` is the same, settled on cells."""

from collections.abc import Iterator

import numpy as np

from isoseg.cluster import shapes
from isoseg.cluster.adaptive.trials import WORTH_A_CLASS, Trials, sure_distances
from isoseg.cluster.moves import Move, lowest_pairs, merge_costs
from isoseg.cluster.partition import Partition, center_distances

# Well below the bar for a split, so that the two cannot undo each other.
NOT_WORTH_A_CLASS = 0.6 * WORTH_A_CLASS


def merge_to_most(trials: Trials, partition: Partition) -> Move:
    """Come down to the number that -k allows, cheapest pairs first."""
    move, current = Move(partition.centers), partition
    while (surplus := len(current) - trials.most) > 0:
        pairs = lowest_pairs(merge_costs(current.centers, current.sizes), max(surplus // 4, 1))
        move = move.merge(pairs, current.sizes, "too many classes")
        current = trials.cells.settle(move.centers, 1)
    return move


def merge_close(trials: Trials, partition: Partition, limit: float) -> Move | None:
    pairs = lowest_pairs(sure_distances(partition), _room(trials, partition), limit)
    return Move(partition.centers).merge(pairs, partition.sizes, "too close") if pairs else None


def merge_gaussian(trials: Trials, survey: shapes.Survey, partition: Partition) -> Move | None:
    """Merge the largest group of classes that together are one Gaussian, apart from the rest."""
    room = _room(trials, partition)
    for group in reversed(list(_islands(partition)) if room > 0 else []):
        if survey.is_lone_gaussian(group) and _narrow_enough(trials, survey, group):
            move, sizes = Move(partition.centers), partition.sizes.copy()
            for other in group[:0:-1][:room]:
                move = move.merge([(group[0], other)], sizes, "one Gaussian")
                sizes[group[0]] += sizes[other]
                sizes = np.delete(sizes, other)
            return move.settled_at(trials.cells.settle(move.centers).centers)
    return None


def merge_alike(trials: Trials, survey: shapes.Survey, current: Partition) -> Move | None:
    """Merge a pair that is not worth two classes, unless a gap lies between them."""
    costs, distinct = merge_costs(current.centers, current.sizes), trials.distinct(current)
    costs[distinct, :] = costs[:, distinct] = np.inf
    for pair in lowest_pairs(costs, 2 if _room(trials, current) > 0 else 0):
        if survey.are_apart(*pair) or not _narrow_enough(trials, survey, pair):
            continue
        move = Move(current.centers).merge([pair], current.sizes, "too alike")
        trial = trials.cells.settle(move.centers)
        widened = trials.max_std is not None and trial.largest_stds.max() > 0.95 * trials.max_std
        if not widened and trials.shrinkage(trial, current) < NOT_WORTH_A_CLASS:
            return move.settled_at(trial.centers)
    return None


def _room(trials: Trials, partition: Partition) -> int:
    return min(trials.most_merges, len(partition) - trials.fewest)


def _narrow_enough(trials: Trials, survey: shapes.Survey, group: tuple[int, ...]) -> bool:
    """A merge must not make a class that --max-std would split."""
    limit = trials.max_std
    return limit is None or survey.members(*group).std(axis=1).max() < 0.95 * limit


def _islands(partition: Partition) -> Iterator[tuple[int, ...]]:
    """Groups of classes that lie much closer to each other than to the rest, smallest first."""
    # Scaling the bands stretches round groups, and this undoes it.
    spreads = np.sqrt(partition.sizes @ partition.variances)
    centers = partition.centers / spreads.clip(min=1e-3 * spreads.max() or 1)
    distances, groups = center_distances(centers), np.arange(len(centers))
    for _ in range(len(centers) - 1):  # Single linkage.
        first, second = divmod(int(distances.argmin()), len(centers))
        link = distances[first, second]
        groups[groups == groups[second]] = groups[first]
        inside = np.flatnonzero(groups == groups[first])
        distances[np.ix_(inside, inside)] = np.inf
        if distances[inside].min() > 1.25 * link:
            yield tuple(inside.tolist())
