"""Writes a vector layer as GeoPackage, FlatGeobuf or GeoJSON, a batch of features at a time."""

import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from isoseg.classmap.reading import ClassMap
from isoseg.errors import OutputError, UsageError, require
from isoseg.locations import public
from isoseg.staging import Stage, staged

GEOPACKAGE, FLATGEOBUF, GEOJSON = "GPKG", "FlatGeobuf", "GeoJSON"
DRIVERS = {".gpkg": GEOPACKAGE, ".fgb": FLATGEOBUF, ".geojson": GEOJSON, ".json": GEOJSON}

Batch = dict[str, np.ndarray]
"""Columns by name. `geometry` holds WKB, and any other column of objects holds text."""


def choose_driver(output: str | os.PathLike[str]) -> str:
    if Path(output).suffix.lower() not in DRIVERS:
        raise UsageError(f"the output's name must end in .gpkg, .fgb or .geojson: {output}")
    for module in ("pyogrio", "shapely", "pyarrow"):
        require(module, "vector")
    return DRIVERS[Path(output).suffix.lower()]


def staged_layer(
    output: Path, class_map: ClassMap, *, overwrite: bool
) -> AbstractContextManager[Stage]:
    # QGIS leaves these beside an open GeoPackage, and SQLite would replay them into a new one.
    journals = [Path(f"{output}-{ending}") for ending in ("wal", "shm", "journal")]
    inputs: list[str | Path] = [*class_map.sources, class_map.files.model]
    return staged([output], overwrite=overwrite, inputs=inputs, stale=journals)


def write_layer(
    path: Path, class_map: ClassMap, kind: str, batches: Iterable[Batch], style: str
) -> int:
    """Write geometries of one `kind` in the map's CRS, and count them. `style` is QML."""
    import pyarrow
    import pyogrio

    driver, crs = choose_driver(path), class_map.grid.crs
    layer = _layer_name(path)
    options = _format_options(driver, class_map)
    count = 0
    failures: list[BaseException] = []

    def records() -> Iterator[Any]:
        nonlocal count
        try:
            for batch in batches:
                count += len(batch["geometry"])
                yield _as_arrow(batch)
        except BaseException as error:  # GDAL draws the batches, and would report only its own.
            failures.append(error)

    stream = records()
    first = next(stream, None)
    try:
        if first is not None:
            with warnings.catch_warnings(action="ignore"):  # Of a missing CRS.
                pyogrio.raw.write_arrow(
                    pyarrow.RecordBatchReader.from_batches(first.schema, chain([first], stream)),
                    str(path),
                    layer,
                    driver,
                    geometry_name="geometry",
                    geometry_type=kind,
                    crs=crs.to_wkt() if crs else None,
                    **options,
                )
        if failures:
            raise failures[0]
        if driver == GEOPACKAGE:
            _store_style(path, layer, style)
        complete = _is_complete(path, driver, count)
    except RuntimeError as error:  # pyogrio's errors have no root of their own.
        raise OutputError(f"cannot write {path.name} (is the disk full?): {error}") from error
    if not complete:
        raise OutputError(f"{path.name} does not read back as it was written; is the disk full?")
    return count


def _layer_name(path: Path) -> str:
    """The file's name, unless a GeoPackage forbids or reserves that."""
    reserved = path.stem.lower().startswith(("gpkg", "sqlite_", "rtree_", "layer_styles"))
    return path.stem if path.stem[0].isalnum() and not reserved else f"layer {path.stem}"


def _format_options(driver: str, class_map: ClassMap) -> dict[str, Any]:
    if driver == GEOPACKAGE:
        return {"dataset_options": {"VERSION": "1.2"}}  # Older GDALs warn of later versions.
    if driver == FLATGEOBUF:
        return {}
    largest = max(class_map.legend.rows, key=lambda row: row.pixels)
    if not largest.area_ha:
        raise UsageError(
            f"GeoJSON is in longitude and latitude, and {public(class_map.path)} has no place on"
            " Earth; write a .gpkg or .fgb file"
        )
    # Seven decimals are a centimeter, which is too coarse for pixels under a meter.
    decimals = 7 if largest.area_ha / largest.pixels >= 1e-4 else 10
    return {"layer_options": {"RFC7946": "YES", "COORDINATE_PRECISION": decimals}}


def _as_arrow(batch: Batch) -> Any:
    import pyarrow

    def column(name: str, values: np.ndarray) -> Any:
        of_objects = pyarrow.large_binary() if name == "geometry" else pyarrow.string()
        kind = of_objects if values.dtype == object else None
        return pyarrow.array(values, kind, from_pandas=True)  # So that NaN becomes null.

    return pyarrow.record_batch({name: column(name, values) for name, values in batch.items()})


def _store_style(path: Path, layer: str, style: str) -> None:
    """In the table where QGIS looks for a layer's default style."""
    import pyogrio

    row = {
        "f_table_catalog": "",
        "f_table_schema": "",
        "f_table_name": layer,
        "f_geometry_column": "geom",
        "styleName": "isoseg",
        "styleQML": style,
        "styleSLD": "",
        "useAsDefault": True,
        "description": "",
        "owner": "",
        "ui": "",
        "update_time": np.datetime64("now", "ms"),
    }
    columns = [np.array([cell], object if isinstance(cell, str) else None) for cell in row.values()]
    with warnings.catch_warnings(action="ignore"):
        pyogrio.raw.write(str(path), None, columns, list(row), layer="layer_styles")


def _is_complete(path: Path, driver: str, count: int) -> bool:
    """GDAL does not report every failed write, least of all the last."""
    import pyogrio

    if driver == GEOJSON:  # GDAL would parse all of it to open it.
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - 8, 0))
            return file.read().split()[-2:] == [b"]", b"}"]
    last = pyogrio.raw.read(str(path), 0, skip_features=count - 1)[2]
    return len(last) == 1
