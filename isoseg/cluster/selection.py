"""Choosing the best of several runs."""

import numpy as np

from isoseg.cluster.kernels import nearest
from isoseg.cluster.loop import Run

SILHOUETTE_POINTS = 2000


def best_run(points: np.ndarray, runs: list[Run], criterion: str) -> Run:
    return min(runs, key=lambda run: _badness(points, run, criterion)) if runs[1:] else runs[0]


def _badness(points: np.ndarray, run: Run, criterion: str) -> float:
    if criterion == "inertia":
        return float(nearest(points, run.centers)[1].sum(dtype=np.float64))
    return -silhouette(points, run.centers)


def silhouette(points: np.ndarray, centers: np.ndarray) -> float:
    """The mean silhouette coefficient, on an even selection of the points."""
    from scipy.spatial.distance import cdist

    chosen = np.ascontiguousarray(points[:, :: -(-points.shape[1] // SILHOUETTE_POINTS)])
    labels = nearest(chosen, centers)[0]
    member = labels[:, None] == np.unique(labels)
    if member.shape[1] < 2:
        return -1.0
    totals, sizes = cdist(chosen.T, chosen.T) @ member, member.sum(axis=0)
    companions = member @ sizes - 1
    own = totals[member] / companions.clip(1)
    other = np.where(member, np.inf, totals / sizes).min(axis=1)
    return float(np.mean((companions > 0) * (other - own) / np.maximum(own, other)))
