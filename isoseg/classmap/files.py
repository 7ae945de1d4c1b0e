"""The files that make up a class map, and writing them together."""

import os
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rasterio.windows import Window

from isoseg.classmap.geotiff import write_geotiff
from isoseg.classmap.legend import Legend, MapClass, write_csv
from isoseg.classmap.styles import write_attribute_table, write_qml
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

    def staged(
        self, *, overwrite: bool, inputs: Iterable[str | Path], also: Sequence[Path] = ()
    ) -> AbstractContextManager[Stage]:
        """Stage the map, its legend and styles, and `also`, such as the model."""
        outputs = [self.map, self.legend, self.style, self.attribute_table, *also]
        stale = [file for raster in (self.map, *also) for file in _gdal_sidecars(raster)]
        if self.map.exists():
            stale.append(self.model)
        return staged(outputs, overwrite=overwrite, inputs=inputs, stale=stale)


def _gdal_sidecars(raster: Path) -> list[Path]:
    """Files that GDAL would read as part of a new raster of this name."""
    return [Path(f"{raster}{ending}") for ending in (".ovr", ".msk", ".aux.xml", ".vat.dbf")]


def write_map(
    path: Path,
    grid: Grid,
    classes: Sequence[MapClass],
    tiles: Iterable[tuple[Window, np.ndarray]],
    options: MapOptions,
) -> Tally:
    """Write uint8 labels, 0 for nodata, from tiles that cover the grid once, and count them."""
    colors = {0: (0, 0, 0, 0)} | {item.value: (*item.rgb, 255) for item in classes}
    tally = Tally(grid)
    with write_geotiff(path, grid, options, colors=colors) as writer:
        for window, labels in tiles:
            writer.write(window, labels)
            tally.add(window, labels)
    return tally


def write_sidecars(path: Path, legend: Legend) -> None:
    """Write the legend and the styles beside the map at `path`."""
    files = MapFiles(path)
    write_csv(files.legend, [legend.columns, *legend.table()])
    write_qml(files.style, legend)
    write_attribute_table(files.attribute_table, legend)
