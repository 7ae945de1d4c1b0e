"""A fitted model: plain data, from which the same map can be made again."""

from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from isoseg.classmap.legend import MapClass
from isoseg.cluster.classifier import Classifier
from isoseg.cluster.history import Iteration
from isoseg.model.edits import Edit, PixelEdit
from isoseg.scene.base import Band
from isoseg.scene.featured import FeatureSet


@dataclass(frozen=True)
class FitRecord:
    """How a model was fitted."""

    source: dict[str, Any]
    """The scene that was sampled: its `inputs`, and the scene `options` that are not defaults.

    A batch has the fingerprints of its `scenes` in place of `inputs`.
    """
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
    """The class value that each center gives, before any edit."""
    classes: tuple[MapClass, ...]
    """Of the finished map."""
    reach: float
    """99% of the sample lay within this distance of its class."""
    fit: FitRecord
    source: dict[str, Any]
    """The scene of the map that the model lies beside, in the form of `fit.source`."""
    edits: tuple[Edit, ...] = ()
    """What is done to the centers' classes, in order."""
    named_from: tuple[str, ...] = ()
    """Fingerprints of the references from which `recode --from` learned the names."""

    @property
    def tile_edits(self) -> tuple[Edit, ...]:
        """The first edits, as far as each tile can take them on its own."""
        return tuple(takewhile(lambda edit: isinstance(edit, PixelEdit), self.edits))

    @property
    def map_edits(self) -> tuple[Edit, ...]:
        """The rest, from the first edit that looks at a pixel's neighbors."""
        return self.edits[len(self.tile_edits) :]

    def edited(self, *edits: Edit, classes: tuple[MapClass, ...] | None = None) -> "Model":
        """The model of the map after these edits, which leave it with `classes`."""
        return replace(self, edits=(*self.edits, *edits), classes=classes or self.classes)

    def predict(self, data: Any, *, force: bool = False, **options: Any) -> Any:
        """The class of each pixel of a (band, y, x) array, as on the map; 0 is nodata.

        A DataArray gives a DataArray with its coordinates and CRS, lazy if the input is. The
        keywords `bands`, `band_names`, `sensor`, `nodata`, `threads` and `force` are `classify`'s.
        """
        from isoseg.workflows.arrays import predict

        return predict(self, data, force, options)

    @property
    def sampled_scenes(self) -> list[str]:
        """The fingerprints of the scenes of the batch that it was fitted on, if it was."""
        return list(self.fit.source.get("scenes", ()))

    @property
    def history(self) -> list[Iteration]:
        return self.fit.history

    @property
    def converged(self) -> bool:
        return self.fit.converged
