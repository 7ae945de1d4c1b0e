"""Split-and-merge moves that lead out of a poor local optimum, at a fixed number of classes."""

import numpy as np

from isoseg.cluster.adaptive.trials import Trials
from isoseg.cluster.moves import Move, lowest_pairs, merge_costs
from isoseg.cluster.partition import Partition

PATIENCE = 12
MOST_TRIALS = 50
MOST_AT_ONCE = 3
SMALLEST_GAIN = 3e-4
LOOSE_ROUNDS = 8


def improve(trials: Trials, current: Partition) -> Move | None:
    """Split wide classes, settle, merge as many cheap pairs, and keep what lowers inertia."""
    cells, random = trials.cells, trials.random
    to_keep = trials.distinct(current).sum() if trials.rescued else 0
    # With room for another class, the last fraction of a percent is not worth the time.
    patience = PATIENCE if len(current) >= trials.most else PATIENCE // 2
    best, failures = Move(current.centers), 0
    for _ in range(MOST_TRIALS):
        scatters = current.scatters * ~current.anchored
        room = trials.most_merges - len(best.events) // 2
        most = min(MOST_AT_ONCE + len(current) // 20, room, int(np.count_nonzero(scatters)))
        if most < 1 or failures == patience:
            break
        count = int(random.integers(1, most + 1))

        move = best
        for label in random.choice(len(current), count, False, scatters / scatters.sum()):
            move = move.split(label, trials.halves(current, label), "better fit")
        grown = cells.settle(move.centers, LOOSE_ROUNDS)
        costs = merge_costs(grown.centers, grown.sizes)
        # Noise lets a pair other than the very cheapest have its turn.
        costs *= np.exp(random.normal(0, 0.5, costs.shape))
        costs[grown.anchored, :] = costs[:, grown.anchored] = np.inf
        pairs = lowest_pairs(costs, count)
        move = move.settled_at(grown.centers).merge(pairs, grown.sizes, "better fit")

        trial = cells.settle(move.centers)
        better = cells.inertia(trial) < (1 - SMALLEST_GAIN) * cells.inertia(current)
        sound = len(trial) == len(current) and trials.stands(trial, current)
        if better and sound and trials.distinct(trial).sum() >= to_keep:
            best, current, failures = move.settled_at(trial.centers), trial, 0
        else:
            failures += 1
    return best if best.events else None
