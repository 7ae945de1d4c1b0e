"""The scaled space in which distances are measured, and the way there from band values."""

from dataclasses import dataclass, replace

import numpy as np

from isoseg.cluster.groups import spread_within_groups
from isoseg.errors import UsageError
from isoseg.jit import kernel
from isoseg.jit.lanes import LANES, full, load, store
from isoseg.options.fit import ClusterOptions

TAIL = 0.01  # So much of a band, at each end, may hold any values without changing its scale.
MOST_FOR_STATISTICS = 200_000
PCA_ABOVE = 50
PCA_VARIANCE = 0.99
PCA_MOST = 16


@dataclass(frozen=True)
class Space:
    """Clip to `low` and `high`, subtract `origin`, divide by `spread`, project, normalize."""

    origin: np.ndarray
    spread: np.ndarray
    low: np.ndarray | None = None
    high: np.ndarray | None = None
    components: np.ndarray | None = None
    """(component, band)."""
    unit_length: bool = False

    def _origin_for(self, dtype: np.dtype) -> np.ndarray:
        """In float32 where that gives the very same differences, and sooner."""
        single = self.origin.astype(np.float32)
        exact = np.can_cast(dtype, np.float32) and (single == self.origin).all()
        return single if exact else self.origin

    def project(self, values: np.ndarray, run: slice = slice(None)) -> np.ndarray:
        """From (band, point) values of any real dtype, or a run of them, to points."""
        start, stop, _ = run.indices(values.shape[1])
        points = np.empty((len(values), stop - start), np.float32)
        origin, gain = self._origin_for(values.dtype), (1 / self.spread).astype(np.float32)
        _rescale(np.ascontiguousarray(values), start, origin, gain, points)
        if self.low is not None and self.high is not None:
            limits = np.sort((np.array([self.low, self.high]) - self.origin) / self.spread, axis=0)
            points.clip(*limits.astype(np.float32)[:, :, None], out=points)
        if self.components is not None:
            scaled, points = points, np.empty((len(self.components), points.shape[1]), np.float32)
            _combine(scaled, self.components.astype(np.float32), points)
        if self.unit_length:
            points /= np.sqrt(sum(row * row for row in points)).clip(min=1e-30)
        return points

    def project_centers(self, centers: np.ndarray) -> np.ndarray:
        scaled = (centers - self.origin) / self.spread
        if self.components is not None:
            scaled = scaled @ self.components.T
        if self.unit_length:
            scaled /= np.linalg.norm(scaled, axis=1, keepdims=True).clip(min=1e-30)
        return scaled

    def restore_centers(self, centers: np.ndarray) -> np.ndarray:
        """Back to band values."""
        scaled = centers if self.components is None else centers @ self.components
        return scaled * self.spread + self.origin

    def for_stored(self, scales: np.ndarray, offsets: np.ndarray) -> "Space":
        """The same space, reached from stored numbers that have a scale and an offset."""

        def stored(values: np.ndarray | None) -> np.ndarray | None:
            return None if values is None else (values - offsets) / scales

        origin, spread = (self.origin - offsets) / scales, self.spread / scales
        return replace(
            self, origin=origin, spread=spread, low=stored(self.low), high=stored(self.high)
        )


def fit_space(values: np.ndarray, options: ClusterOptions, strays: int) -> Space:
    """From (band, point) values, of which up to `strays` may be wild."""
    if values.shape[1] > MOST_FOR_STATISTICS:
        values = values[
            :, np.random.default_rng(0).integers(values.shape[1], size=MOST_FOR_STATISTICS)
        ]
    values = np.asarray(values, np.float64, order="C")
    low = high = None
    if options.clip:
        low, high = np.percentile(values, [options.clip, 100 - options.clip], axis=1)
        values = values.clip(low[:, None], high[:, None])

    tamed = _winsorized(values, max(int(TAIL * values.shape[1]), strays))
    origin, spread = tamed.mean(axis=1), np.ones(len(values))
    if options.scaling == "zscore":
        # The mean absolute deviation: clouds and sand inflate it far less than a root of squares.
        middle = np.median(tamed, axis=1, keepdims=True)
        spread = np.abs(tamed - middle).mean(axis=1) * np.sqrt(np.pi / 2)  # 1 for a unit Gaussian.
    elif options.scaling == "minmax":
        spread = np.ptp(values, axis=1)
    elif options.scaling == "unit":
        origin, spread = 0 * origin, spread * np.linalg.norm(tamed, axis=0).mean()
    # The deviation of a constant band is rounding noise at most.
    spread = np.where(spread > 1e-14 * np.abs(origin), spread, np.maximum(np.abs(origin), 1))
    # A threshold is given in plain z-scores, and must keep that meaning.
    untuned = (options.max_std, options.min_distance, options.tolerance) == (None, None, None)
    if options.scaling == "zscore" and untuned and len(values) <= PCA_ABOVE:
        spread = spread_within_groups(values, origin, spread)
    if options.scaling == "unit" and 1 in (len(values), options.pca):
        raise UsageError("--scaling unit compares angles, which takes two dimensions or more")
    rounded = origin.astype(np.float32)
    origin = np.where(np.abs(rounded - origin) < 1e-3 * spread, rounded, origin)
    components = _components(values, origin, spread, options.pca, strays)
    return Space(origin, spread, low, high, components, options.scaling == "unit")


def _winsorized(values: np.ndarray, tail: int) -> np.ndarray:
    """With the `tail` most extreme values at each end pulled in, unless nothing else varies."""
    tamed = values.copy()
    for band in tamed:
        low, high = np.partition(band, tail)[tail], np.partition(band, -1 - tail)[-1 - tail]
        if low < high:
            band.clip(low, high, out=band)
    return tamed


def _components(
    values: np.ndarray, origin: np.ndarray, spread: np.ndarray, count: int | None, strays: int
) -> np.ndarray | None:
    if count == 0 or (count is None and len(values) <= PCA_ABOVE):
        return None
    if count is not None and count > len(values):
        raise UsageError(f"--pca: {count} components cannot come from {len(values)} bands")
    scaled = (_winsorized(values, strays) - origin[:, None]) / spread[:, None]
    variances, axes = np.linalg.eigh(scaled @ scaled.T)
    if count is None:
        needed = np.searchsorted(variances[::-1].cumsum(), PCA_VARIANCE * variances.sum()) + 1
        count = int(np.clip(needed, PCA_MOST // 2, PCA_MOST))
    return np.ascontiguousarray(axes.T[::-1][:count])


@kernel
def _rescale(
    values: np.ndarray, start: int, origin: np.ndarray, gain: np.ndarray, points: np.ndarray
) -> None:
    for band in range(len(values)):
        source, target, zero, factor = values[band, start:], points[band], origin[band], gain[band]
        for i in range(len(target)):
            # The origin goes first, or a large offset would swallow the signal in float32.
            target[i] = np.float32(origin.dtype.type(source[i]) - zero) * factor


@kernel
def _combine(scaled: np.ndarray, components: np.ndarray, points: np.ndarray) -> None:
    """A matrix product. BLAS's would round differently from one tile shape to the next."""
    for start in range(0, points.shape[1], LANES):
        for component in range(len(components)):
            weights, total = components[component], full(np.float32(0))
            for band in range(len(weights)):
                total = total + full(weights[band]) * load(scaled[band], start)
            store(points[component], start, total)
