"""A fitted model: plain data, from which the same map can be made again."""

from dataclasses import dataclass
from typing import Any

from isoseg.classmap.legend import MapClass
from isoseg.cluster.classifier import Classifier
from isoseg.cluster.history import Iteration
from isoseg.scene.base import Band
from isoseg.scene.featured import FeatureSet


@dataclass(frozen=True)
class FitRecord:
    """How a model was fitted."""

    source: dict[str, Any]
    """The scene that was sampled: its `inputs`, and the scene `options` that are not defaults."""
    options: dict[str, Any]
    """The fitting options that are not defaults."""
    sample_size: int
    history: list[Iteration]
    converged: bool
    stop_reason: str
    remarks: list[str]

    def summary(self) -> dict[str, Any]:
        names = "sample_size", "converged", "stop_reason", "remarks"
        return {"iterations": len(self.history)} | {name: getattr(self, name) for name in names}


@dataclass(frozen=True)
class Model:
    bands: tuple[Band, ...]
    features: FeatureSet
    classifier: Classifier
    values: tuple[int, ...]
    """The class value that each center gives. A merged class has several centers."""
    classes: tuple[MapClass, ...]
    reach: float
    """99% of the sample lay within this distance of its class."""
    fit: FitRecord
    source: dict[str, Any]
    """The scene of the map that the model lies beside, in the form of `fit.source`."""

    @property
    def history(self) -> list[Iteration]:
        return self.fit.history

    @property
    def converged(self) -> bool:
        return self.fit.converged
