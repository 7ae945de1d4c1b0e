"""What a class looks like: one Gaussian, two humps, or neither."""

from statistics import NormalDist

import numpy as np

from isoseg.jit import kernel

MOST_AXES = 10
BINS = 48
_LEVELS = np.arange(1, 50) / 50
_NORMAL_QUANTILES = np.array([NormalDist().inv_cdf(level) for level in _LEVELS])


def _principal_axes(offsets: np.ndarray) -> np.ndarray:
    """Rows, widest first."""
    return np.linalg.eigh(offsets @ offsets.T)[1].T[::-1][:MOST_AXES]


def is_gaussian(members: np.ndarray) -> bool:
    """A Kolmogorov-Smirnov test along the widest axes, which a true Gaussian seldom fails."""
    count = members.shape[1]
    if count < 2:
        return True
    offsets = members - members.mean(axis=1, keepdims=True)
    allowed = max(1.45 / np.sqrt(count), 0.025)
    for values in _principal_axes(offsets)[:3] @ offsets:
        shares = np.searchsorted(np.sort(values), values.std() * _NORMAL_QUANTILES) / count
        if values.std() > 1e-3 * offsets.std() and np.abs(shares - _LEVELS).max() > allowed:
            return False
    return True


def value_steps(points: np.ndarray) -> np.ndarray:
    """The spacing of each dimension's values: whole numbers leave gaps that are no valleys."""
    gaps = np.diff(np.sort(points[:, :: max(points.shape[1] // 4096, 1)], axis=1), axis=1)
    return np.array([row[row > 0].min() if row.any() else 0.0 for row in gaps])


def two_humps(members: np.ndarray, steps: np.ndarray, smallest: float) -> np.ndarray | None:
    """Which members lie in the smaller hump, if a clear valley runs through the class.

    The valley is sought along the principal axes and the widest dimensions.
    """
    if members.shape[1] < 2 * smallest:
        return None
    offsets = members - members.mean(axis=1, keepdims=True)
    widest = np.argsort(-np.einsum("dn,dn->d", offsets, offsets))[:MOST_AXES]
    axes = np.vstack([_principal_axes(offsets), np.eye(len(members), dtype=np.float32)[widest]])
    projected = axes @ offsets

    best, side = 0.0, None
    ranges = projected.min(axis=1), projected.max(axis=1)
    for values, low, high, step in zip(projected, *ranges, np.abs(axes) @ steps, strict=True):
        if high - low > 1e-4 * (ranges[1][0] - ranges[0][0]):
            below = np.zeros(BINS + 1, np.int64)
            depth, cut = _deepest_valley(values, float(low), float(high), step, smallest, below)
            if depth > best:
                best, side = depth, values > cut
    return side if side is None or side.mean() < 0.5 else ~side


@kernel
def _deepest_valley(
    values: np.ndarray, low: float, high: float, step: float, smallest: float, below: np.ndarray
) -> tuple[float, float]:
    """Slide windows of three widths over a histogram. A positive depth marks a clear valley."""
    per_unit = BINS / (high - low)
    for value in values:
        below[min(int((value - low) * per_unit), BINS - 1) + 1] += 1
    for edge in range(BINS):
        below[edge + 1] += below[edge]

    best, cut = 0.0, 0.0
    for width in (2, 4, 8):
        if width < 1.5 * step * per_unit:
            continue
        for start in range(1, BINS - width):
            left = right = 0
            for other in range(BINS - width + 1):
                count = below[other + width] - below[other]
                left = max(left, count) if other < start else left
                right = max(right, count) if other > start else right
            # The lower peak must be five times as high as the valley, and more than chance.
            depth = min(left, right) - 5.0 * (below[start + width] - below[start]) - 8
            middle = start + width // 2
            if depth > best and smallest <= below[middle] <= len(values) - smallest:
                best, cut = depth, low + middle / per_unit
    return best, cut
