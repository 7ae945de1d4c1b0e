"""What a class looks like: one Gaussian, two humps, or neither."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from isoseg.cluster.partition import Partition
from isoseg.jit import kernel

MOST_MEMBERS = 3000
MOST_AXES = 10
BINS = 48
CLEARLY_APART = 2.6
"""The distance between two groups over the sum of their deviations. The halves of one Gaussian
score 1.3, those of a uniform spread 1.7, and groups that are 8 deviations apart 4."""
TOUCHING = 2.1  # Lower, so that what was split as two humps is not merged again.
_LEVELS = np.arange(1, 50) / 50
_NORMAL_QUANTILES = np.array([NormalDist().inv_cdf(level) for level in _LEVELS])


@dataclass(frozen=True)
class Humps:
    means: np.ndarray
    """Of the larger hump, and of the smaller."""
    smaller_size: float
    clear: bool
    """Whether they are two things, rather than a gap along one thin direction of a wide class."""

    def kept_by(self, center: np.ndarray, size: float) -> bool:
        """Whether a settled class still is the smaller hump, and little else."""
        drift, gap = np.linalg.norm([center - self.means[1], self.means[0] - self.means[1]], axis=1)
        return bool(drift < 0.2 * gap and size < 1.3 * self.smaller_size + 5)


class Survey:
    """Tests on the members of a partition's classes."""

    def __init__(self, partition: Partition) -> None:
        self._partition, self._steps = partition, value_steps(partition.points)
        self._places: list[np.ndarray] = []
        self._one_humped: list[tuple[float, np.ndarray]] = []

    def refresh(self) -> None:
        """Take the classes as they stand now."""
        order = np.argsort(self._partition.labels.astype(np.uint8), kind="stable")
        self._places = np.split(order, self._partition.sizes.cumsum()[:-1].astype(int))

    def members(self, *classes: int) -> np.ndarray:
        """The points of these classes, evenly thinned."""
        step = max(-(-sum(len(self._places[label]) for label in classes) // MOST_MEMBERS), 1)
        at = np.concatenate([self._places[label][::step] for label in classes])
        return self._partition.points.take(at, axis=1)

    def is_gaussian(self, label: int) -> bool:
        return is_gaussian(self.members(label), self._steps)

    def is_lone_gaussian(self, group: tuple[int, ...]) -> bool:
        """A slice of a continuous cloud can look Gaussian too, but it touches its neighbor."""
        members = self.members(*group)
        if (
            not is_gaussian(members, self._steps)
            or smaller_hump(members, self._steps, 1) is not None
        ):
            return False
        distances = np.linalg.norm(self._partition.centers - members.mean(axis=1), axis=1)
        others = [label for label in distances.argsort().tolist() if label not in group]
        return not others or separation(members, self.members(others[0]), self._steps) > TOUCHING

    def are_apart(self, first: int, second: int) -> bool:
        return separation(self.members(first), self.members(second), self._steps) > TOUCHING

    def humps(self, label: int, min_size: int) -> Humps | None:
        # Most classes hardly change from one iteration to the next, and this test is the dearest.
        size, center = self._partition.sizes[label], self._partition.centers[label]
        near = 0.01 * self._partition.variances[label].sum()
        for known_size, known in self._one_humped:
            if abs(size - known_size) < 0.05 * size and ((center - known) ** 2).sum() < near:
                return None
        if (found := self._find_humps(label, min_size)) is None:
            self._one_humped.append((size, center))
        return found

    def _find_humps(self, label: int, min_size: int) -> Humps | None:
        members = self.members(label)
        thinning = self._partition.sizes[label] / members.shape[1]
        side = smaller_hump(members, self._steps, min_size / thinning)
        if side is None:
            return None
        larger, smaller = members[:, ~side], members[:, side]
        if (apart := separation(larger, smaller, self._steps)) < CLEARLY_APART:
            return None
        means = np.array([larger.mean(axis=1), smaller.mean(axis=1)])
        far_apart = np.linalg.norm(means[0] - means[1]) > 2 * np.sqrt(larger.var(axis=1).sum())
        # Scaling can squeeze the gap between two true groups, but they stay Gaussian.
        clear = far_apart or (apart > 1.25 * CLEARLY_APART and is_gaussian(larger, self._steps))
        return Humps(means, side.sum() * thinning, bool(clear))


def separation(first: np.ndarray, second: np.ndarray, steps: np.ndarray) -> float:
    """Along the direction that best tells two groups apart (Fisher's); see CLEARLY_APART."""
    gap = first.mean(axis=1, dtype=np.float64) - second.mean(axis=1, dtype=np.float64)
    spreads = [np.atleast_2d(np.cov(group, bias=True)) for group in (first, second)]
    # Neither rounding nor a few points in many dimensions may pass for a thin class.
    floor = 0.02 * np.trace(spreads[0] + spreads[1]) / len(gap) + 1e-9 * gap @ gap + 1e-30
    spreads = [spread + np.diag(steps**2 / 8 + floor) for spread in spreads]
    direction = np.linalg.solve(spreads[0] + spreads[1], gap)
    widths = sum(np.sqrt(direction @ spread @ direction) for spread in spreads)
    return float(direction @ gap / widths) if widths else 0.0


def _principal_axes(offsets: np.ndarray) -> np.ndarray:
    """Rows, widest first."""
    return np.linalg.eigh(offsets @ offsets.T)[1].T[::-1][:MOST_AXES]


def _widest_dimensions(offsets: np.ndarray) -> np.ndarray:
    widest = np.argsort(-np.einsum("dn,dn->d", offsets, offsets))[:MOST_AXES]
    return np.eye(len(offsets), dtype=np.float32)[widest]


def _skewed_axis(offsets: np.ndarray) -> np.ndarray:
    """Where the far members lie. It shows a small hump even across a thin direction."""
    scatter = (offsets @ offsets.T).astype(np.float64)
    inverse = np.linalg.inv(scatter + np.eye(len(scatter)) * (1e-6 * scatter.trace() or 1))
    whitened = inverse @ offsets
    axis = whitened @ np.einsum("dn,dn->n", whitened, offsets)
    for _ in range(2):
        axis = whitened @ (axis @ offsets) ** 2
        axis /= np.linalg.norm(axis) or 1
    return axis.astype(np.float32)


def is_gaussian(members: np.ndarray, steps: np.ndarray) -> bool:
    """A Kolmogorov-Smirnov test along the widest axes, which a true Gaussian seldom fails."""
    count = members.shape[1]
    if count < 2:
        return True
    offsets = members - members.mean(axis=1, keepdims=True)
    deviations = offsets.std(axis=1)
    # Coarsely rounded values climb in stairs, so spread each over its step.
    for band in np.flatnonzero((steps > 0.04 * deviations) & (deviations > 1e-3 * steps)):
        offsets[band] += steps[band] * np.random.default_rng(band).uniform(-0.5, 0.5, count)
    allowed, thinnest = max(1.5 / np.sqrt(count), 0.025), 1e-3 * offsets.std()
    for axis in np.vstack([_principal_axes(offsets)[:3], _widest_dimensions(offsets)]):
        values = axis @ offsets
        if (deviation := values.std()) > thinnest:
            shares = np.searchsorted(np.sort(values), deviation * _NORMAL_QUANTILES) / count
            if np.abs(shares - _LEVELS).max() > allowed:
                return False
    return True


def value_steps(points: np.ndarray) -> np.ndarray:
    """The spacing of each dimension's values: whole numbers leave gaps that are no valleys."""
    gaps = np.diff(np.sort(points[:, :: max(points.shape[1] // 4096, 1)], axis=1), axis=1)
    return np.array([row[row > 0].min() if row.any() else 0.0 for row in gaps])


def smaller_hump(members: np.ndarray, steps: np.ndarray, smallest: float) -> np.ndarray | None:
    """Which members lie in the smaller hump, if a clear valley runs through the class.

    The valley is sought along the principal axes, the widest dimensions and the skew.
    """
    if members.shape[1] < 2 * smallest:
        return None
    offsets = members - members.mean(axis=1, keepdims=True)
    axes = np.vstack([_principal_axes(offsets), _widest_dimensions(offsets), _skewed_axis(offsets)])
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
