"""How alike classes are: Jeffries-Matusita separability, and a dendrogram."""

from collections.abc import Sequence
from typing import Any

import numpy as np

MOST_DIMENSIONS = 12
RIDGE = 1e-6  # In scaled units. It keeps a constant or repeated band from dividing by zero.


def jeffries_matusita(samples: Sequence[np.ndarray]) -> np.ndarray:
    """For each pair of (pixel, band) samples, from 0 (alike) to 2 (apart).

    NaN where a sample has too few pixels for a covariance.
    """
    groups = _reduced(samples)
    dimensions = groups[0].shape[1]
    usable = np.flatnonzero([len(group) > dimensions for group in groups])
    result = np.full((len(groups), len(groups)), np.nan)
    means = np.array([groups[i].mean(axis=0) for i in usable])
    covariances = np.array([np.cov(groups[i].T) + RIDGE * np.eye(dimensions) for i in usable])
    volumes = np.array([np.linalg.slogdet(covariance)[1] for covariance in covariances])
    for at, index in enumerate(usable):
        pooled, gaps = (covariances[at] + covariances) / 2, means - means[at]
        distance = (gaps * np.linalg.solve(pooled, gaps[..., None])[..., 0]).sum(axis=1)
        shape = np.linalg.slogdet(pooled)[1] - (volumes[at] + volumes) / 2
        bhattacharyya = (distance / 8 + shape / 2).clip(0)
        result[index, usable] = 2 * (1 - np.exp(-bhattacharyya))
    return result


def _reduced(samples: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Scaled, and on principal components: in hundreds of bands, noise would separate any pair."""
    pool = np.concatenate(samples)
    origin, spread = pool.mean(axis=0), _spread(pool)
    scaled = (pool - origin) / spread
    axes = np.linalg.eigh(scaled.T @ scaled)[1][:, -MOST_DIMENSIONS:]
    return [(sample - origin) / spread @ axes for sample in samples]


def _spread(values: np.ndarray) -> np.ndarray:
    return np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1)


def dendrogram(means: np.ndarray) -> dict[str, Any]:
    """Average linkage of (class, band) means, with each band scaled by its deviation.

    `order` lists the classes so that no branches cross. Each of `joins` is two nodes and their
    distance; the classes are the first nodes, and each join adds one.
    """
    from scipy.cluster.hierarchy import leaves_list, linkage

    tree = linkage(means / _spread(means), "average")
    joins = [[int(left), int(right), round(height, 4)] for left, right, height, _ in tree]
    return {"order": leaves_list(tree).tolist(), "joins": joins}
