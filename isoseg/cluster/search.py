"""Split-and-merge moves that lead out of a poor local optimum, at a fixed number of classes."""

from collections.abc import Callable

import numpy as np

from isoseg.cluster.cells import Cells
from isoseg.cluster.moves import Move, halves_along, lowest_pairs, merge_costs
from isoseg.cluster.partition import Partition

PATIENCE = 12
MOST_TRIALS = 50
MOST_AT_ONCE = 3
SMALLEST_GAIN = 3e-4
LOOSE_ROUNDS = 8


def improve(
    cells: Cells,
    current: Partition,
    most_merges: int,
    split_factor: float,
    acceptable: Callable[[Partition], bool],
    random: np.random.Generator,
) -> Move | None:
    """Split wide classes, settle, merge as many cheap pairs, and keep what lowers inertia."""
    best, failures = Move(current.centers), 0
    for _ in range(MOST_TRIALS):
        room = most_merges - len(best.events) // 2
        scatter = current.sizes * current.variances.sum(axis=1)
        most = min(MOST_AT_ONCE + len(current) // 20, room, int(np.count_nonzero(scatter)))
        if most < 1 or failures == PATIENCE:
            break
        count = int(random.integers(1, most + 1))

        move = best
        for label in random.choice(len(current), count, False, scatter / scatter.sum()):
            offset = split_factor * cells.widest_spread(current, label)
            move = move.split(label, halves_along(current.centers[label], offset), "better fit")
        grown = cells.settle(move.centers, LOOSE_ROUNDS)
        costs = merge_costs(grown.centers, grown.sizes)
        # Noise lets a pair other than the very cheapest have its turn.
        costs *= np.exp(random.normal(0, 0.5, costs.shape))
        pairs = lowest_pairs(costs, count)
        move = move.settled_at(grown.centers).merge(pairs, grown.sizes, "better fit")

        trial = cells.settle(move.centers)
        gain = 1 - cells.inertia(trial) / cells.inertia(current)
        if gain > SMALLEST_GAIN and acceptable(trial):
            best, current, failures = move.settled_at(trial.centers), trial, 0
        else:
            failures += 1
    return best if best.events else None
