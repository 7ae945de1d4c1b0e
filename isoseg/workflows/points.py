"""From a class map to check points."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from isoseg.classmap.legend import Legend
from isoseg.classmap.reading import open_map
from isoseg.options.base import reject_unknown
from isoseg.options.points import PointOptions
from isoseg.post import checkpoints
from isoseg.post.layers import choose_driver, staged_layer, write_layer


@dataclass(frozen=True)
class PointsResult:
    path: Path
    legend: Legend
    sizes: tuple[int, ...]
    """The number of points for each row of the legend."""

    @property
    def count(self) -> int:
        return sum(self.sizes)

    def summary(self) -> dict[str, Any]:
        """As --json prints it."""
        classes = [
            {"value": row.value, "name": row.name, "points": size}
            for row, size in zip(self.legend.rows, self.sizes, strict=True)
        ]
        return {"output": str(self.path), "points": self.count, "classes": classes}


def points(
    map: str | os.PathLike[str], output: str | os.PathLike[str], **options: Any
) -> PointsResult:
    """Draw stratified random check points, to a .gpkg, .fgb or .geojson file.

    The keywords are the options of `isoseg points`, with underscores; `count` is -n.
    """
    reject_unknown(options, PointOptions)
    chosen = PointOptions.pick(options)
    path = Path(output)
    choose_driver(path)
    class_map = open_map(map)
    sizes = checkpoints.allocate(np.array([row.pixels for row in class_map.legend.rows]), chosen)
    with staged_layer(path, class_map, overwrite=chosen.overwrite) as stage:
        features = checkpoints.draw(class_map, sizes, chosen.seed)
        write_layer(stage.path(path), class_map, "Point", [features], checkpoints.STYLE)
    return PointsResult(path, class_map.legend, tuple(sizes.tolist()))
