"""Gives a rare but distinct cover a class of its own, which inertia alone never would."""

from collections.abc import Iterator

import numpy as np

from isoseg.cluster import shapes
from isoseg.cluster.adaptive.trials import DISTINCT_RADII, Trials
from isoseg.cluster.kernels import nearest
from isoseg.cluster.moves import Move, lowest_pairs, merge_costs
from isoseg.cluster.partition import Partition

CORE = 0.5  # A compact cover lies within this share of the typical class radius.
MOST_FAR_POINTS = 4000
SEEDS = 200
FEWEST_IN_CLUMP = 15  # Fewer points come together by chance.
FEWEST_TO_SPARE_ONE = 6  # With fewer classes, each is needed for a main cover.
MOST_CLUMPS = 6
STEPS_BACK = np.linspace(0, 0.7, 8)


def rescue(
    trials: Trials, survey: shapes.Survey, partition: Partition, current: Partition
) -> Move | None:
    """If -k leaves no room for the new class, the cheapest pair of the others is merged."""
    full = len(current) >= trials.most
    if trials.max_std is not None or (full and not trials.most_merges):
        return None
    if full and trials.rescued >= len(current) // 3:
        return None
    for label, humps, core in _candidates(trials, survey, partition, full):
        move = Move(current.centers).split(label, humps.means, "rare cover")
        if core is not None:
            # As a mean, the center would slide into the tail of its large neighbor.
            anchor = _anchor(partition.points, core, current.centers, humps.means[1])
            trials.cells.anchors.append(anchor)
            move = move.settled_at(np.vstack([current.centers, anchor]))
        trial = trials.cells.settle(move.centers)
        if full:
            costs, distinct = merge_costs(trial.centers, trial.sizes), trials.distinct(trial)
            costs[distinct, :] = costs[:, distinct] = np.inf
            if not distinct[-1] or not (pairs := lowest_pairs(costs, 1)):
                continue
            move = move.settled_at(trial.centers).merge(pairs, trial.sizes, "room needed")
            trial = trials.cells.settle(move.centers)
        kept = core is not None or humps.kept_by(trial.centers[-1], trial.sizes[-1])
        if (
            kept
            and trials.stands(trial, current)
            and trials.first_split(current, label, humps.means[1])
        ):
            trials.rescued += 1
            return move.settled_at(trial.centers)
    return None


def _candidates(
    trials: Trials, survey: shapes.Survey, partition: Partition, full: bool
) -> Iterator[tuple[int, shapes.Humps, np.ndarray | None]]:
    """Classes that may hide a cover. Where there is room, humps have been split already."""
    affordable = not full or len(partition) >= FEWEST_TO_SPARE_ONE
    for core in _clumps(partition, max(trials.min_size, FEWEST_IN_CLUMP)) if affordable else ():
        label = int(np.bincount(partition.labels[core]).argmax())
        means = np.array([partition.centers[label], partition.points[:, core].mean(axis=1)])
        yield label, shapes.Humps(means, int(core.sum()), clear=True), core
    for label in range(len(partition) if full else 0):
        if humps := survey.humps(label, trials.min_size):
            yield label, humps, None


def _clumps(partition: Partition, min_size: int) -> Iterator[np.ndarray]:
    """Which points form each dense clump that lies several class radii from every center."""
    points, squared_radii = partition.points, partition.variances.sum(axis=1)
    core = CORE**2 * partition.inertia / partition.sizes.sum()
    reaches = np.maximum(DISTINCT_RADII**2 * squared_radii, 4 * core)
    labels, squares = nearest(points, partition.centers)
    far = np.flatnonzero((squares > reaches[labels]) & ~partition.anchored[labels])
    if len(far) < min_size:
        return
    thinning = -(-len(far) // MOST_FAR_POINTS)
    outliers = points[:, far[::thinning]].T.astype(np.float64)
    seeds = outliers[:: -(-len(outliers) // SEEDS)]
    between = (seeds**2).sum(axis=1)[:, None] + (outliers**2).sum(axis=1) - 2 * seeds @ outliers.T
    near = between <= core
    crowds = near.sum(axis=1) * thinning
    # Dense for its surroundings: the tail of a class is crowded too, but ever more so inward.
    crowds[(between <= 2.25 * core).sum(axis=1) * thinning > 2 * crowds] = 0

    for _ in range(MOST_CLUMPS):
        seed = crowds.argmax()
        if crowds[seed] < min_size:
            return
        middle = outliers[near[seed]].mean(axis=0)
        crowds[((seeds - middle) ** 2).sum(axis=1) <= 4 * core] = 0
        squares = nearest(points, middle[None])[1]
        inside, around = np.count_nonzero(squares <= core), squares <= 2.25 * core
        if inside >= max(min_size, 2.5 * (np.count_nonzero(around) - inside)):
            yield around


def _anchor(
    points: np.ndarray, core: np.ndarray, centers: np.ndarray, mean: np.ndarray
) -> np.ndarray:
    """A fixed center for a cover, set back from its neighbors until it takes few of theirs."""
    taken = nearest(points, centers)[1]
    contested = core | (nearest(points, mean[None])[1] < taken)
    points, core, taken = points.compress(contested, axis=1), core[contested], taken[contested]
    if core.all():
        return mean
    away = mean - points[:, ~core].mean(axis=1)
    away *= np.sqrt(taken[core].mean()) / np.linalg.norm(away).clip(min=1e-30)
    places = mean + STEPS_BACK[:, None] * away
    wins = np.array([nearest(points, place[None])[1] < taken for place in places])
    faults = (wins & ~core).sum(axis=1) + 10 * (~wins & core).sum(axis=1)
    return places[np.argmax(faults <= faults.min() + 0.1 * core.sum())]
