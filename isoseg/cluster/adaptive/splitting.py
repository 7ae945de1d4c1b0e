"""When a class is split. `partition` holds the points; `current` is the same, settled on cells."""

import numpy as np

from isoseg.cluster import shapes
from isoseg.cluster.adaptive.trials import WORTH_A_CLASS, Trials
from isoseg.cluster.moves import Move
from isoseg.cluster.partition import Partition

MOST_FAILURES = 4


def split_to_fewest(trials: Trials, partition: Partition, by_size: bool) -> Move:
    """Make up the number that -k asks for. `by_size` turns to classes whose halves will last."""
    move = Move(partition.centers)
    while (missing := trials.fewest - len(move.centers)) > 0:
        current = trials.cells.settle(move.centers, 3)
        divisible = np.bincount(current.labels, minlength=len(current)) > 1
        merit = divisible * (current.sizes if by_size else current.scatters)
        move = move.settled_at(current.centers)
        for label in np.argsort(-merit)[: min(missing, max(int(divisible.sum()) // 2, 1))]:
            move = move.split(label, trials.halves(current, label), "too few classes")
    return move


def split_humps(
    trials: Trials, survey: shapes.Survey, partition: Partition, current: Partition
) -> Move | None:
    """Split each class that has two humps, if its halves stay with them."""
    move = Move(current.centers)
    for label in range(len(partition)):
        if len(current) >= trials.most:
            break
        if trials.max_std is not None and partition.largest_stds[label] <= trials.max_std:
            continue
        if humps := survey.humps(label, trials.min_size):
            proposal = move.split(label, humps.means, "two humps")
            trial = trials.cells.settle(proposal.centers)
            kept = humps.kept_by(trial.centers[-1], trial.sizes[-1]) and trials.stands(
                trial, current
            )
            worthwhile = humps.clear or trials.shrinkage(current, trial) > WORTH_A_CLASS
            if kept and worthwhile and trials.first_split(current, label, humps.means[1]):
                move, current = proposal.settled_at(trial.centers), trial
    return move if move.events else None


def split_wide(
    trials: Trials, survey: shapes.Survey, partition: Partition, current: Partition
) -> Move | None:
    """Split each class that is too wide, widest first, if its halves then stand."""
    limit, move, failures = trials.max_std, Move(current.centers), 0
    for label in np.argsort(-current.scatters):
        if len(current) >= trials.most or (limit is None and failures == MOST_FAILURES):
            break
        if survey.is_gaussian(label) if limit is None else partition.largest_stds[label] <= limit:
            continue
        proposal = move.split(label, trials.halves(current, label), "too wide")
        trial = trials.cells.settle(proposal.centers)
        worthwhile = limit is not None or trials.shrinkage(current, trial) > WORTH_A_CLASS
        kept = worthwhile and trials.stands(trial, current)
        if kept and trials.first_split(current, label, current.centers[label]):
            move, current = proposal.settled_at(trial.centers), trial
        else:
            failures += 1
    return move if move.events else None
