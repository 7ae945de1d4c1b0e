"""The kernels that give points their classes, vectorized across points."""

import numpy as np

from isoseg.jit import kernel
from isoseg.jit.lanes import LANES, Lanes, full, load, store, where_less


def nearest(
    points: np.ndarray, centers: np.ndarray, runner_up: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The index of each point's nearest center, and the squared distance to it.

    `runner_up` is filled with the squared distance to the second nearest.
    """
    count = points.shape[1]
    labels, distances = np.empty(count, np.int32), np.empty(count, np.float32)
    _nearest(points, np.ascontiguousarray(centers, np.float32), labels, distances, runner_up)
    return labels, distances


def likeliest(
    points: np.ndarray,
    centers: np.ndarray,
    prepared: tuple[np.ndarray, np.ndarray],
    runner_up: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's likeliest class and its cost: -2 log likelihood, plus a constant.

    `runner_up` is filled with the cost of the second likeliest.
    """
    count = points.shape[1]
    labels, costs = np.empty(count, np.int32), np.empty(count, np.float32)
    offsets = np.empty((len(points), LANES), np.float32)
    centers = np.ascontiguousarray(centers, np.float32)
    _likeliest(points, centers, *prepared, labels, costs, runner_up, offsets)
    return labels, costs


def reassign(
    points: np.ndarray, weights: np.ndarray, centers: np.ndarray, labels: np.ndarray, part: range
) -> tuple[np.ndarray, int]:
    """Update `labels` (-1 for none yet) within `part`. Empty `weights` count every point once.

    Returns how each class's size, sums and sums of squares change, and how many labels did.
    """
    change = np.zeros((len(centers), 1 + 2 * len(points)))
    centers, found = np.ascontiguousarray(centers, np.float32), np.empty(LANES, np.int32)
    return change, _reassign(points, weights, centers, labels, part.start, part.stop, change, found)


@kernel
def _squared_distance(points: np.ndarray, start: int, center: np.ndarray) -> Lanes:
    # Differences, not dot products: those lose small distances far from the origin.
    total = full(np.float32(0))
    for d in range(len(center)):
        offset = load(points[d], start) - full(center[d])
        total = total + offset * offset
    return total


@kernel
def _rank(
    index: int, cost: Lanes, label: Lanes, lowest: Lanes, second: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    """The best class, its cost and the second lowest cost, after one more class."""
    return (
        where_less(cost, lowest, full(np.float32(index)), label),
        where_less(cost, lowest, cost, lowest),
        where_less(cost, lowest, lowest, where_less(cost, second, cost, second)),
    )


@kernel
def _nearest_two(points: np.ndarray, start: int, centers: np.ndarray) -> tuple[Lanes, Lanes, Lanes]:
    label, lowest, second = full(np.float32(0)), full(np.float32(np.inf)), full(np.float32(np.inf))
    for index in range(len(centers)):
        distance = _squared_distance(points, start, centers[index])
        label, lowest, second = _rank(index, distance, label, lowest, second)
    return label, lowest, second


@kernel
def _nearest(
    points: np.ndarray,
    centers: np.ndarray,
    labels: np.ndarray,
    distances: np.ndarray,
    runner_up: np.ndarray | None,
) -> None:
    for start in range(0, len(labels), LANES):
        label, lowest, second = _nearest_two(points, start, centers)
        store(labels, start, label)
        store(distances, start, lowest)
        if runner_up is not None:
            store(runner_up, start, second)


@kernel
def _reassign(
    points: np.ndarray,
    weights: np.ndarray,
    centers: np.ndarray,
    labels: np.ndarray,
    first: int,
    last: int,
    change: np.ndarray,
    found: np.ndarray,
) -> int:
    changed = 0
    for start in range(first, last, LANES):
        store(found, 0, _nearest_two(points, start, centers)[0])
        known, moved = labels[start : min(start + LANES, last)], 0
        for i in range(len(known)):
            moved += known[i] != found[i]
        changed += moved
        for i in range(len(known) if moved else 0):
            if known[i] != found[i]:
                weight = weights[start + i] if len(weights) else 1.0
                if known[i] >= 0:
                    _add_point(points, start + i, -weight, change[known[i]])
                _add_point(points, start + i, weight, change[found[i]])
                known[i] = found[i]
    return changed


@kernel
def _add_point(points: np.ndarray, index: int, weight: float, moments: np.ndarray) -> None:
    moments[0] += weight
    for d in range(len(points)):
        value = np.float64(points[d, index])
        moments[1 + d] += weight * value
        moments[1 + len(points) + d] += weight * value * value


@kernel
def _likeliest(
    points: np.ndarray,
    centers: np.ndarray,
    whitening: np.ndarray,
    base: np.ndarray,
    labels: np.ndarray,
    costs: np.ndarray,
    runner_up: np.ndarray | None,
    offsets: np.ndarray,
) -> None:
    zero, infinity = full(np.float32(0)), full(np.float32(np.inf))
    for start in range(0, len(labels), LANES):
        label, lowest, second = zero, infinity, infinity
        for index in range(len(centers)):
            cost = full(base[index])
            for d in range(len(points)):
                offset = load(points[d], start) - full(centers[index, d])
                store(offsets[d], 0, offset)
                row = whitening[index, d]
                whitened = full(row[d]) * offset
                for earlier in range(d):
                    whitened = whitened + full(row[earlier]) * load(offsets[earlier], 0)
                cost = cost + whitened * whitened
            label, lowest, second = _rank(index, cost, label, lowest, second)
        store(labels, start, label)
        store(costs, start, lowest)
        if runner_up is not None:
            store(runner_up, start, second)
