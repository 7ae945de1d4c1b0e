"""Splits and merges of a list of centers, for either set of rules."""

from dataclasses import dataclass

import numpy as np

from isoseg.cluster.history import Event
from isoseg.cluster.partition import center_distances


@dataclass(frozen=True)
class Move:
    """New centers, and how they came about."""

    centers: np.ndarray
    events: tuple[Event, ...] = ()

    def split(self, label: int, halves: np.ndarray, reason: str) -> "Move":
        """The first half takes the class's place, and the second goes last."""
        centers = np.vstack([self.centers, halves[1]])
        centers[label] = halves[0]
        return Move(centers, (*self.events, Event("split", (int(label),), reason)))

    def merge(self, pairs: list[tuple[int, int]], sizes: np.ndarray, reason: str) -> "Move":
        """Each pair becomes its weighted mean."""
        centers = self.centers.copy()
        for first, second in pairs:
            weights = sizes[[first, second]] + 1e-9  # A trial may hold empty classes.
            centers[first] = weights @ centers[[first, second]] / weights.sum()
        events = [Event("merge", pair, reason) for pair in pairs]
        return Move(np.delete(centers, [pair[1] for pair in pairs], 0), (*self.events, *events))

    def settled_at(self, centers: np.ndarray) -> "Move":
        return Move(centers, self.events)


def halves_along(center: np.ndarray, offset: np.ndarray) -> np.ndarray:
    return np.array([center - offset, center + offset])


def merge_costs(centers: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The inertia that merging each pair would add (Ward's criterion)."""
    sizes = sizes + 1e-9
    return center_distances(centers) ** 2 * np.outer(sizes, sizes) / np.add.outer(sizes, sizes)


def lowest_pairs(costs: np.ndarray, most: int, below: float = np.inf) -> list[tuple[int, int]]:
    """The pairs of lowest cost, lowest first, each class at most once."""
    costs, pairs = costs.copy(), list[tuple[int, int]]()
    while len(pairs) < most and costs.min() < below:
        first, second = sorted(divmod(int(costs.argmin()), len(costs)))
        pairs.append((first, second))
        costs[[first, second], :] = costs[:, [first, second]] = np.inf
    return pairs
