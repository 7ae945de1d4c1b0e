"""Accuracy and area from a confusion matrix, and their uncertainty in a stratified sample."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

Z_95 = 1.96


@dataclass(frozen=True)
class Accuracy:
    """NaN marks a figure that has no samples to rest on."""

    overall: float
    kappa: float
    users: np.ndarray
    producers: np.ndarray

    @classmethod
    def of(cls, matrix: np.ndarray) -> "Accuracy":
        """From counts or areas, with the map in rows and the reference in columns."""
        matrix = matrix.astype(float)
        mapped, actual, total = matrix.sum(axis=1), matrix.sum(axis=0), matrix.sum()
        overall, chance = matrix.trace() / total, mapped @ actual / total**2
        with np.errstate(invalid="ignore", divide="ignore"):
            kappa = (overall - chance) / (1 - chance)
            return cls(overall, kappa, matrix.diagonal() / mapped, matrix.diagonal() / actual)


@dataclass(frozen=True)
class Strata:
    """A stratified random sample, and the estimators of Stehman (2014).

    They allow the strata to differ from the map's classes. Where they are the same, these are
    the estimators of Olofsson et al. (2014).
    """

    of_point: np.ndarray
    """Each point's stratum, counted from 0 without gaps."""
    shares: np.ndarray
    """Each stratum's share of the map."""
    hectares: float | None
    """Of these strata together."""

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.of_point)

    @cached_property
    def point_weights(self) -> np.ndarray:
        """The share of the strata's area for which each point stands."""
        return (self.shares / self.shares.sum() / self.sizes)[self.of_point]

    def share(self, part: np.ndarray, whole: np.ndarray) -> tuple[float, float]:
        """The share of `whole` that is `part`, and half the width of its 95% interval.

        Both say of each point whether it belongs.
        """
        extent = self.point_weights @ whole
        if not extent:
            return np.nan, np.nan
        share = self.point_weights @ part / extent
        residuals = part - share * whole
        means = np.bincount(self.of_point, residuals) / self.sizes
        squares = np.bincount(self.of_point, (residuals - means[self.of_point]) ** 2)
        # One point shows no spread, so its stratum gets the largest that a share can have.
        largest = np.bincount(self.of_point, whole) / 4
        spreads = np.where(self.sizes > 1, squares / np.maximum(self.sizes - 1, 1), largest)
        variance = (self.shares / self.shares.sum()) ** 2 @ (spreads / self.sizes)
        return share, Z_95 * np.sqrt(variance) / extent
