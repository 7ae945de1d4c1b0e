"""From a class map to polygons."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from isoseg.classmap.legend import Legend
from isoseg.classmap.reading import open_map
from isoseg.options.base import reject_unknown
from isoseg.options.output import OutputOptions
from isoseg.parallel import Workers
from isoseg.post.layers import GEOJSON, choose_driver, staged_layer, write_layer
from isoseg.post.polygons import polygon_features, polygon_style


@dataclass(frozen=True)
class PolygonsResult:
    path: Path
    count: int
    legend: Legend

    def summary(self) -> dict[str, Any]:
        """As --json prints it."""
        return {"output": str(self.path), "polygons": self.count, "classes": self.legend.records()}


def polygons(
    map: str | os.PathLike[str], output: str | os.PathLike[str], **options: Any
) -> PolygonsResult:
    """Write each patch of a class map as a polygon, to a .gpkg, .fgb or .geojson file.

    The keywords are the options of `isoseg polygons`.
    """
    reject_unknown(options, OutputOptions)
    overwrite = OutputOptions.pick(options).overwrite
    path, driver = Path(output), choose_driver(output)
    class_map = open_map(map)
    with staged_layer(path, class_map, overwrite=overwrite) as stage, Workers(1) as workers:
        features = polygon_features(class_map, workers, bendable=driver == GEOJSON)
        style = polygon_style(class_map.legend)
        count = write_layer(stage.path(path), class_map, "Polygon", features, style)
    return PolygonsResult(path, count, class_map.legend)
