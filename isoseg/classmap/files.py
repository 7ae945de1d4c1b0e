"""The files that make up a class map, and writing them together."""

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rasterio.windows import Window

from isoseg.classmap.geotiff import write_geotiff
from isoseg.classmap.legend import Legend, MapClass, write_csv
from isoseg.classmap.styles import NAMES_TAG, write_attribute_table, write_qml
from isoseg.classmap.tally import Tally
from isoseg.errors import UsageError
from isoseg.grid import Grid
from isoseg.options.output import MapOptions
from isoseg.staging import Stage, staged


@dataclass(frozen=True)
class MapFiles:
    """A map's path, and the names of the files beside it."""

    map: Path

    @classmethod
    def output(cls, path: str | os.PathLike[str]) -> "MapFiles":
        if Path(path).suffix.lower() not in (".tif", ".tiff"):
            raise UsageError(f"the map is a GeoTIFF, so its name must end in .tif: {path}")
        return cls(Path(path))

    @property
    def legend(self) -> Path:
        return self.map.with_suffix(".legend.csv")

    @property
    def style(self) -> Path:
        return self.map.with_suffix(".qml")

    @property
    def attribute_table(self) -> Path:
        return Path(f"{self.map}.aux.xml")

    @property
    def model(self) -> Path:
        return self.map.with_suffix(".model.json")

    @property
    def picture(self) -> Path:
        return self.map.with_suffix(".png")

    @property
    def report(self) -> Path:
        return self.map.with_suffix(".report.html")

    def staged(
        self, *, overwrite: bool, inputs: Iterable[str | Path], also: Sequence[Path] = ()
    ) -> AbstractContextManager[Stage]:
        """Stage the map, its legend and styles, and `also`, such as the model."""
        outputs = [self.map, self.legend, self.style, self.attribute_table, *also]
        stale = [file for raster in (self.map, *also) for file in _gdal_sidecars(raster)]
        if self.map.exists():
            # A picture without a report is not isoseg's: it may be the scene's quicklook.
            stale += [self.model, self.report] + [self.picture] * self.report.exists()
        return staged(outputs, overwrite=overwrite, inputs=inputs, stale=stale)


def _gdal_sidecars(raster: Path) -> list[Path]:
    """Files that GDAL would read as part of a new raster of this name."""
    return [Path(f"{raster}{ending}") for ending in (".ovr", ".msk", ".aux.xml", ".vat.dbf")]


@dataclass(frozen=True)
class Storage:
    """How a map holds its classes, if not as bytes with 0 for nodata."""

    dtype: np.dtype
    nodata: float | None
    codes: Sequence[int]
    """The label that stands for each class in the tiles."""


def write_map(
    path: Path,
    grid: Grid,
    classes: Sequence[MapClass],
    tiles: Iterable[tuple[Window, np.ndarray]],
    options: MapOptions,
    storage: Storage | None = None,
    threads: int = 1,
) -> Tally:
    """Write uint8 labels, 0 for nodata, from tiles that cover the grid once, and count them."""
    dtype, nodata = (storage.dtype.name, storage.nodata) if storage else ("uint8", 0)
    stored = np.full(256, nodata or 0, dtype)
    if storage:
        stored[list(storage.codes)] = [item.value for item in classes]
    colors: dict[int, tuple[int, ...]] = {}
    if dtype in ("uint8", "uint16"):  # A GeoTIFF of any other type has no color table.
        colors = {int(stored[0]): (0, 0, 0, 0)} | {c.value: (*c.rgb, 255) for c in classes}
    tally = Tally(grid)
    with write_geotiff(
        path, grid, options, dtype=dtype, nodata=nodata, colors=colors, threads=threads
    ) as writer:
        writer.describe(NAMES_TAG, json.dumps({item.value: item.name for item in classes}))
        for window, labels in tiles:
            writer.write(window, stored.take(labels) if storage else labels)
            tally.add(window, labels)
    return tally


def write_sidecars(path: Path, legend: Legend) -> None:
    """Write the legend and the styles beside the map at `path`."""
    files = MapFiles(path)
    write_csv(files.legend, [legend.columns, *legend.table()])
    write_qml(files.style, legend)
    write_attribute_table(files.attribute_table, legend)
