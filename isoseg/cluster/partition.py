"""Points divided among centers: the two steps of k-means, and what is known of each class."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from isoseg.cluster.kernels import reassign

PART = 2**16  # The most points in a part. Fixed, so that threads do not change the sums.
UNWEIGHTED = np.empty(0)


class Partition:
    def __init__(
        self,
        points: np.ndarray,
        centers: np.ndarray,
        *,
        weights: np.ndarray = UNWEIGHTED,
        spherical: bool = False,
        anchors: Sequence[np.ndarray] = (),
        mapper: Callable[..., Any] = map,
    ) -> None:
        self.points, self.weights, self.spherical, self._map = points, weights, spherical, mapper
        self._anchors = anchors
        count = points.shape[1]
        parts = -(-count // PART)
        self._parts = [range(count * n // parts, count * (n + 1) // parts) for n in range(parts)]
        self.restart(centers)

    def restart(self, centers: np.ndarray) -> None:
        """Take a new set of centers, and forget the labels."""
        self.centers = np.array(centers, np.float64)
        self.anchored = np.zeros(len(centers), bool)
        """A center that is set on an anchor stays there."""
        for anchor in self._anchors:
            self.anchored |= (self.centers == anchor).all(axis=1)
        self.labels = np.full(self.points.shape[1], -1, np.int32)
        self._moments = np.zeros((len(centers), 1 + 2 * len(self.points)))

    def assign(self) -> float:
        """Give each point to its nearest center. Returns the share of labels that changed."""
        work = partial(reassign, self.points, self.weights, self.centers, self.labels)
        total = 0
        for change, changed in self._map(work, self._parts):
            self._moments += change
            total += changed
        return total / len(self.labels)

    def update(self) -> None:
        """Move each center to the mean of its class."""
        means = self._means()
        if self.spherical:
            means /= np.linalg.norm(means, axis=1, keepdims=True).clip(min=1e-30)
        moves = (self.sizes > 0.5) & ~self.anchored
        self.centers = np.where(moves[:, None], means, self.centers)

    def __len__(self) -> int:
        return len(self.centers)

    @property
    def sizes(self) -> np.ndarray:
        return self._moments[:, 0]

    def _means(self) -> np.ndarray:
        return self._moments[:, 1 : 1 + len(self.points)] / np.maximum(self._moments[:, :1], 0.5)

    @property
    def variances(self) -> np.ndarray:
        """(class, dimension)."""
        squares = self._moments[:, 1 + len(self.points) :] / np.maximum(self._moments[:, :1], 0.5)
        return np.maximum(squares - self._means() ** 2, 0)

    @property
    def largest_stds(self) -> np.ndarray:
        return np.sqrt(self.variances.max(axis=1))

    @property
    def scatters(self) -> np.ndarray:
        """Each class's sum of squared distances to its mean."""
        return self.sizes * self.variances.sum(axis=1)

    @property
    def inertia(self) -> float:
        return float(self.scatters.sum())


def center_distances(centers: np.ndarray) -> np.ndarray:
    """Between every two centers; infinite from a center to itself."""
    lengths = (centers**2).sum(axis=1)
    distances = np.sqrt(np.maximum(lengths[:, None] + lengths - 2 * centers @ centers.T, 0))
    np.fill_diagonal(distances, np.inf)
    return distances
