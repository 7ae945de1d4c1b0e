"""Maximum-likelihood classification, with one Gaussian for each class."""

from dataclasses import dataclass

import numpy as np

from isoseg.cluster.kernels import likeliest

ROUNDS = 8
SHARED_SHAPE = 0.2
RIDGE = 1e-3


@dataclass(frozen=True)
class Gaussians:
    """The shapes of the classes, in scaled units."""

    covariances: np.ndarray
    priors: np.ndarray

    def prepared(self) -> tuple[np.ndarray, np.ndarray]:
        """For each class, a triangular whitening matrix, and a cost that no distance lowers."""
        roots = np.linalg.cholesky(self.covariances)
        base = 2 * np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1) - 2 * np.log(self.priors)
        whitening = np.tril(np.linalg.inv(roots))
        return np.ascontiguousarray(whitening, np.float32), (base - base.min()).astype(np.float32)


def reestimate(
    points: np.ndarray, labels: np.ndarray, anchored: np.ndarray, smallest: int
) -> tuple[np.ndarray, Gaussians]:
    """Alternate between estimating the Gaussians and classifying, until a class gets too small.

    The `anchored` classes keep their members: they would grow into their neighbors' tails.
    """
    count = labels.max() + 1
    estimate = best = _estimate(points, labels, count)
    held = np.isin(np.arange(count), anchored)
    for _ in range(ROUNDS + 1):
        found = likeliest(points, estimate[0], estimate[1].prepared())[0]
        if np.bincount(found, minlength=count).min() < smallest:
            break
        best = estimate
        labels = np.where(held[labels] | held[found], labels, found) if held.any() else found
        if np.bincount(labels, minlength=count).min() == 0:
            break
        estimate = _estimate(points, labels, count)
    return best


def _estimate(points: np.ndarray, labels: np.ndarray, count: int) -> tuple[np.ndarray, Gaussians]:
    dimensions, sizes = len(points), np.bincount(labels, minlength=count)
    grouped = points.take(np.argsort(labels.astype(np.uint8), kind="stable"), axis=1)
    centers, scatters = np.empty((count, dimensions)), np.empty((count, dimensions, dimensions))
    for label, members in enumerate(np.split(grouped, sizes.cumsum()[:-1], axis=1)):
        centers[label] = members.mean(axis=1, dtype=np.float64)
        offsets = members - centers[label, :, None]
        scatters[label] = offsets @ offsets.T

    # A class with few members for its dimensions borrows its shape from all the classes together.
    pooled = scatters.sum(axis=0) / len(labels)
    borrowed = dimensions + 2
    covariances = (scatters + borrowed * pooled) / (sizes + borrowed)[:, None, None]
    # Every class does so a little, or a tight one would give away all that is slightly unusual.
    covariances += SHARED_SHAPE * (pooled - covariances)
    # Constant and duplicated bands have no variance of their own.
    covariances += np.eye(dimensions) * (RIDGE * pooled.trace() / dimensions or 1e-6)
    return centers, Gaussians(covariances, sizes / sizes.sum())
