"""The scaled space in which distances are measured, and the way there from band values."""

from dataclasses import dataclass, replace

import numpy as np

from isoseg.jit import kernel
from isoseg.jit.lanes import LANES, full, load, store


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
