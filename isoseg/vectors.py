"""Reads a vector file into a raster's coordinate system."""

import logging
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from isoseg.errors import InputError, require
from isoseg.locations import public, scrub

log = logging.getLogger("isoseg")

LAYER = "|layername="  # As QGIS writes a layer's source.
EDGE_STEPS = 256  # A straight edge bends in another CRS, so long ones are cut into steps first.
SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg")
# The columns that may place the rows of a CSV file, and the CRS that their names imply.
COORDINATES = (
    (("longitude", "lon", "long", "lng"), ("latitude", "lat"), "EPSG:4326"),
    (("x", "easting", "point_x", "xcoord"), ("y", "northing", "point_y", "ycoord"), None),
)


def read_features(
    path: str | os.PathLike[str],
    crs: Any,
    field: str | None = None,
    warn: Callable[[str], None] = log.warning,
) -> tuple[np.ndarray, np.ndarray | None]:
    """A file's shapely geometries in `crs`, and their values of `field` if one is named.

    `FILE|layername=NAME` chooses a layer. Features without a geometry, or with no place in `crs`,
    are left out. Where `crs` is None, the coordinates stay as they are.
    """
    pyogrio, shapely = require("pyogrio", "vector"), require("shapely", "vector")
    file = os.fspath(path).partition(LAYER)[0]
    try:
        with warnings.catch_warnings(action="ignore"):
            settings, implied = _how_to_open(path)
            columns = [] if field is None else [_find_field(public(file), field, field_names(path))]
            meta, _, shapes, values = pyogrio.raw.read(
                file, columns=columns, force_2d=True, **settings
            )
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise _unreadable(file, error) from None

    geometries = shapely.from_wkb(shapes, on_invalid="ignore")
    kept = ~shapely.is_missing(geometries) & ~shapely.is_empty(geometries)
    if not kept.any():
        raise InputError(f"{public(file)} holds no geometry")
    if crs and (own := meta["crs"] or implied):
        geometries[kept], placed = _projected(geometries[kept], own, crs, public(file))
        if not placed.any():
            raise InputError(
                f"the coordinates of {public(file)} do not fit its CRS; assign the right one"
            )
        kept[kept] = placed
    elif crs:
        warn(f"{public(file)} has no CRS; its coordinates are taken to be the raster's.")
    return geometries[kept], None if field is None else values[0][kept]


def field_names(path: str | os.PathLike[str]) -> list[str]:
    pyogrio = require("pyogrio", "vector")
    file = os.fspath(path).partition(LAYER)[0]
    try:
        return list(pyogrio.read_info(file, **_how_to_open(path)[0])["fields"])
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise _unreadable(file, error) from None


def vector_files(path: str | os.PathLike[str]) -> list[str]:
    """The files that `read_features` reads for `path`."""
    file = os.fspath(path).partition(LAYER)[0]
    parts = SHAPEFILE_PARTS if file.lower().endswith(".shp") else ()
    return [public(file), *(str(p) for end in parts if (p := Path(file).with_suffix(end)).exists())]


def _unreadable(file: str, error: Exception) -> InputError:
    reason = str(error).removeprefix(f"{file}: ").partition("; It might help")[0]
    return InputError(scrub(f"cannot read {file}: {reason}", file))


def _how_to_open(path: str | os.PathLike[str]) -> tuple[dict[str, str], str | None]:
    """The layer or GDAL's open options, and the CRS to assume if the file gives none."""
    import pyogrio

    file, _, layer = os.fspath(path).partition(LAYER)
    layers = pyogrio.list_layers(file)
    if not public(file).lower().endswith(".csv") or any(layers[:, 1]):
        return {"layer": _choose_layer(public(file), layer, layers)}, None
    fields = {name.strip().casefold(): name for name in pyogrio.read_info(file)["fields"]}
    for *axes, crs in COORDINATES:
        x, y = (next((fields[name] for name in names if name in fields), None) for names in axes)
        if x and y:
            return {"X_POSSIBLE_NAMES": x, "Y_POSSIBLE_NAMES": y, "KEEP_GEOM_COLUMNS": "NO"}, crs
    raise InputError(
        f"{public(file)} has no columns named lon and lat, x and y, or WKT; "
        f"it has {', '.join(fields.values()) or 'none'}"
    )


def _choose_layer(file: str, wanted: str, layers: np.ndarray) -> str:
    names = [name for name, geometry in layers if geometry]  # Not tables, such as QGIS's styles.
    if not names:
        raise InputError(f"{public(file)} holds no geometry")
    if wanted in names or (not wanted and len(names) == 1):
        return wanted or names[0]
    raise InputError(
        f'{file} has the layers {", ".join(names)}; choose one, as in "{file}{LAYER}{names[0]}"'
    )


def _find_field(path: str, wanted: str, names: list[str]) -> str:
    for name in sorted(names, key=lambda name: name != wanted):
        if name.casefold() == wanted.casefold():
            return name
    raise InputError(f"{path} has no field {wanted!r}; it has {', '.join(names) or 'none'}")


def _projected(
    geometries: np.ndarray, source: str, target: Any, file: str
) -> tuple[np.ndarray, np.ndarray]:
    """The geometries in the target CRS, and which of them have a place there."""
    import pyproj
    import shapely

    try:
        if pyproj.CRS(source).equals(target, ignore_axis_order=True):
            return geometries, np.ones(len(geometries), bool)
        move = pyproj.Transformer.from_crs(source, target, always_xy=True).transform
    except pyproj.exceptions.ProjError as error:
        raise InputError(f"the CRS of {file} cannot be converted to the raster's") from error
    left, bottom, right, top = shapely.total_bounds(geometries)
    stepped = shapely.segmentize(geometries, max(right - left, top - bottom) / EDGE_STEPS or 1)
    moved = shapely.transform(stepped, lambda points: np.column_stack(move(*points.T)))
    return moved, np.isfinite(shapely.bounds(moved)).all(axis=1)
