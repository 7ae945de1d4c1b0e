"""The arguments and the files of one run, as they are gathered from its parameters."""

from __future__ import annotations

import re
import shutil
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsRasterLayer,
    QgsRectangle,
)

from . import layers


class Call:
    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
        scratch: Path,
    ) -> None:
        self.algorithm, self.parameters, self.context = algorithm, parameters, context
        self.feedback, self.scratch = feedback, scratch
        self.options: list[str] = []
        self.inputs: list[str] = []
        self.outputs: dict[str, Path] = {}
        """By parameter."""
        self.placed: list[Path] = []
        """Files put beside the outputs, which must go if the run fails."""

    def read(self, reader: Any, name: str) -> Any:
        """`reader` is one of the algorithm's parameterAs methods."""
        return reader(self.parameters, name, self.context)

    def given(self, name: str) -> bool:
        return bool(self.parameters.get(name))

    def text(self, name: str) -> str:
        if isinstance(value := self.parameters.get(name), list):  # From a script: [1, 2, 3].
            several = self.algorithm.parameterDefinition(name).toVariantMap().get("multiline")
            return ("\n" if several else ",").join(map(str, value))
        return self.read(self.algorithm.parameterAsString, name)

    def add_output(self, name: str, flag: str) -> None:
        if path := self.read(self.algorithm.parameterAsOutputLayer, name):
            self.outputs[name] = Path(path)
            self.options.append(f"{flag}={path}")

    def raster_layer(self, name: str) -> QgsRasterLayer:
        if (layer := self.read(self.algorithm.parameterAsRasterLayer, name)) is None:
            raise QgsProcessingException(self.algorithm.invalidRasterError(self.parameters, name))
        return layer

    def raster(self, name: str) -> str:
        return layers.raster_source(self.raster_layer(name))

    def features(self, name: str, *, beside: Path | None = None) -> str:
        """A file of these features. If it is a copy and must last, it is kept `beside` a map."""
        if (source := self.read(self.algorithm.parameterAsSource, name)) is None:
            raise QgsProcessingException(self.algorithm.invalidSourceError(self.parameters, name))
        # A definition stands for a selection, a filter or a limit.
        if not isinstance(self.parameters[name], QgsProcessingFeatureSourceDefinition):
            layer = self.read(self.algorithm.parameterAsVectorLayer, name)
            if saved := layers.saved_source(layer):
                return saved
        copy = self.scratch / f"{name.lower()}.gpkg"
        digest = layers.export_features(source, copy, self.feedback, attributes=beside is None)
        if beside is None or not beside.parent.is_dir():  # The command reports a missing folder.
            return str(copy)
        # Named by content, since maps made from an earlier run still need that run's copy.
        kept = beside.with_name(f"{beside.stem}.{name.lower()}-{digest}.gpkg")
        if not kept.exists():
            self.placed.append(kept)
            shutil.copyfile(copy, kept)
        return str(kept)

    def add_extent(self, name: str) -> None:
        if not self.given(name):
            return
        box = self.read(self.algorithm.parameterAsExtent, name)
        corners = box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()
        self.options.append("--bounds=" + ",".join(map(repr, corners)))
        # Bare numbers are in the scene's CRS, though QGIS would answer with the project's.
        value = self.parameters[name]
        bare = isinstance(value, str) and re.fullmatch(r"[-+\d.,eE\s]+(\[\s*\])?", value)
        crs = self.read(self.algorithm.parameterAsExtentCrs, name)
        if crs.isValid() and not bare and type(value) is not QgsRectangle:
            known = crs.authid().startswith("EPSG:")
            self.options.append(f"--bounds-crs={crs.authid() if known else crs.toWkt()}")
