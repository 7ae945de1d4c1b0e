"""What a fit produces: all that is needed to give any pixel its class."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from isoseg.cluster.gaussians import Gaussians
from isoseg.cluster.kernels import likeliest, nearest
from isoseg.cluster.space import Space


@dataclass(frozen=True)
class Classifier:
    space: Space
    centers: np.ndarray
    """(class, band), in band units."""
    gaussians: Gaussians | None = None
    """For maximum likelihood; without them, the nearest center wins."""
    anchored: tuple[int, ...] = ()
    """The centers of rare covers, which refining must leave where they are. Not stored."""

    @cached_property
    def scaled_centers(self) -> np.ndarray:
        return self.space.project_centers(self.centers)

    @cached_property
    def _prepared(self) -> tuple[np.ndarray, np.ndarray] | None:
        return self.gaussians.prepared() if self.gaussians else None

    def assign(
        self, points: np.ndarray, runner_up: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each point's class, from 0, and its squared distance. `runner_up` gets the next one."""
        if self._prepared:
            return likeliest(points, self.scaled_centers, self._prepared, runner_up)
        return nearest(points, self.scaled_centers, runner_up)

    def confidence(self, costs: np.ndarray, runner_up: np.ndarray) -> np.ndarray:
        """From 0, where two classes tie, to 1."""
        with np.errstate(invalid="ignore", divide="ignore"):
            if self.gaussians:  # The lead in probability, between the best two.
                return np.nan_to_num(np.tanh((runner_up - costs) / 4))
            return np.nan_to_num(1 - np.sqrt(costs / runner_up))

    def predict(self, values: np.ndarray) -> np.ndarray:
        """The class of each of the (band, point) values."""
        return self.assign(self.space.project(values))[0]

    def reordered(self, order: np.ndarray) -> "Classifier":
        shapes = self.gaussians
        shapes = shapes and Gaussians(shapes.covariances[order], shapes.priors[order])
        anchored = tuple(np.flatnonzero(np.isin(order, self.anchored)).tolist())
        return Classifier(self.space, self.centers[order], shapes, anchored)
