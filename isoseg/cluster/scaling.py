"""Derives the scaled space from a sample. It works band by band, to keep 200 bands in memory."""

import numpy as np

from isoseg.cluster.groups import spread_within_groups
from isoseg.cluster.space import Space
from isoseg.errors import UsageError
from isoseg.options.fit import ClusterOptions

TAIL = 0.01  # So much of a band, at each end, may hold any values without changing its scale.
MOST_POINTS = 200_000
PCA_ABOVE = 50
PCA_VARIANCE = 0.99
PCA_MOST = 16


def fit_space(values: np.ndarray, options: ClusterOptions, strays: int) -> Space:
    """From (band, point) values, of which up to `strays` may be wild."""
    if options.scaling == "unit" and 1 in (len(values), options.pca):
        raise UsageError("--scaling unit compares angles, which takes two dimensions or more")
    if values.shape[1] > MOST_POINTS:
        values = values[:, np.random.default_rng(0).integers(values.shape[1], size=MOST_POINTS)]
    values = np.asarray(values, np.float64, order="C")
    low = high = None
    if options.clip:
        low, high = np.percentile(values, [options.clip, 100 - options.clip], axis=1)
        values = values.clip(low[:, None], high[:, None])

    origin, spread = _origin_and_spread(values, options, strays)
    components = _components(values, origin, spread, options.pca, strays)
    return Space(origin, spread, low, high, components, options.scaling == "unit")


def _origin_and_spread(
    values: np.ndarray, options: ClusterOptions, strays: int
) -> tuple[np.ndarray, np.ndarray]:
    tail = max(int(TAIL * values.shape[1]), strays)
    figures = np.array([_mean_and_deviation(band, tail) for band in values])
    origin: np.ndarray = figures[:, 0]
    spread: np.ndarray = figures[:, 1]
    if options.scaling == "minmax":
        spread = np.ptp(values, axis=1)
    elif options.scaling == "unit":
        origin, spread = 0 * origin, np.full_like(spread, np.linalg.norm([origin, spread]))
    elif options.scaling == "none":
        spread = np.ones_like(spread)
    # The deviation of a constant band is rounding noise at most.
    spread = np.where(spread > 1e-14 * np.abs(origin), spread, np.maximum(np.abs(origin), 1))

    # A threshold is given in plain z-scores, and must keep that meaning.
    untuned = (options.max_std, options.min_distance, options.tolerance) == (None, None, None)
    if options.scaling == "zscore" and untuned and len(values) <= PCA_ABOVE:
        spread = spread_within_groups(values, origin, spread)
    with np.errstate(over="ignore"):
        single = origin.astype(np.float32)  # With which tiles are scaled sooner.
    return np.where(np.abs(single - origin) < 1e-3 * spread, single, origin), spread


def _mean_and_deviation(band: np.ndarray, tail: int) -> tuple[float, float]:
    ordered = np.sort(band)
    tamed = _winsorized(ordered, ordered, tail)
    # The mean absolute deviation: clouds and sand inflate it far less than a root of squares.
    deviation = np.abs(tamed - tamed[len(tamed) // 2]).mean()
    return tamed.mean(), deviation * np.sqrt(np.pi / 2)  # 1 for a unit Gaussian.


def _winsorized(band: np.ndarray, ordered: np.ndarray, tail: int) -> np.ndarray:
    """With the `tail` most extreme values at each end pulled in, unless nothing else varies."""
    low, high = ordered[tail], ordered[-1 - tail]
    return band.clip(low, high) if low < high else band


def _components(
    values: np.ndarray, origin: np.ndarray, spread: np.ndarray, count: int | None, strays: int
) -> np.ndarray | None:
    if count == 0 or (count is None and len(values) <= PCA_ABOVE):
        return None
    if count is not None and count > len(values):
        raise UsageError(f"--pca: {count} components cannot come from {len(values)} bands")
    scaled = np.empty_like(values)
    for index, band in enumerate(values):
        scaled[index] = (_winsorized(band, np.sort(band), strays) - origin[index]) / spread[index]
    variances, axes = np.linalg.eigh(scaled @ scaled.T)
    if count is None:
        needed = np.searchsorted(variances[::-1].cumsum(), PCA_VARIANCE * variances.sum()) + 1
        count = int(np.clip(needed, PCA_MOST // 2, PCA_MOST))
    return np.ascontiguousarray(axes.T[::-1][:count])
