"""Where a map's pixels lie in the coordinates of vector layers."""

import numpy as np
from rasterio import Affine

from isoseg.classmap.reading import ClassMap
from isoseg.errors import InputError
from isoseg.locations import public


def placement(class_map: ClassMap) -> Affine:
    """From column and row to x and y."""
    grid = class_map.grid
    if grid.transform is not None:
        return grid.transform
    if grid.gcps or grid.rpcs:
        raise InputError(
            f"{public(class_map.path)} is placed only by control points or RPCs; put it on a"
            " grid first, with gdalwarp -r near"
        )
    return Affine.scale(1, -1)  # Where QGIS draws a raster without georeferencing.


def transformed(geometries: np.ndarray, transform: Affine) -> np.ndarray:
    import shapely

    return shapely.transform(geometries, lambda xy: np.column_stack(transform @ tuple(xy.T)))
