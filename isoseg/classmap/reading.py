"""Opens a class map again."""

import math
import os
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import ParseError, parse

import rasterio
from rasterio.errors import RasterioError

from isoseg.classmap.files import MapFiles
from isoseg.classmap.legend import Legend, LegendRow
from isoseg.errors import InputError
from isoseg.grid import Grid


@dataclass(frozen=True)
class ClassMap:
    files: MapFiles
    grid: Grid
    legend: Legend


def open_map(path: str | os.PathLike[str]) -> ClassMap:
    """A map that isoseg wrote. Its legend comes from the attribute table: users edit the CSV."""
    files = MapFiles(Path(path))
    try:
        with rasterio.open(path) as dataset:
            grid = Grid.of(dataset)
    except RasterioError as error:
        raise InputError(f"cannot read {path}: {error}") from error
    legend = read_attribute_table(files.attribute_table)
    if legend is None:
        raise InputError(f"{path} has no class table: {files.attribute_table.name} is missing")
    return ClassMap(files, grid, legend)


def read_attribute_table(path: Path) -> Legend | None:
    """None if there is no table that isoseg wrote."""
    try:
        table = parse(path).find("PAMRasterBand/GDALRasterAttributeTable")
        if table is None:
            return None
        columns = [field.findtext("Name", "") for field in table.iter("FieldDefn")]
        bands = tuple(name.removesuffix("_mean") for name in columns if name.endswith("_mean"))
        rows = []
        for row in table.iter("Row"):
            cells = dict(zip(columns, (cell.text or "" for cell in row), strict=True))
            rows.append(_legend_row(cells, bands))
    except (OSError, ParseError, KeyError, ValueError):
        return None
    return Legend(tuple(rows), bands)


def _legend_row(cells: dict[str, str], bands: tuple[str, ...]) -> LegendRow:
    area = float(cells["area_ha"])
    counts = (
        int(float(cells["pixels"])),
        float(cells["percent"]),
        None if math.isnan(area) else area,
    )
    spectrum = [tuple(float(cells[f"{band}_{kind}"]) for band in bands) for kind in ("mean", "std")]
    known = not any(map(math.isnan, spectrum[0]))
    identity = int(cells["value"]), cells["name"], cells["color"]
    return LegendRow(*identity, *counts, *(spectrum if known else ()))
