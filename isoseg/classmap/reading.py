"""Opens a class raster, isoseg's or another program's.

Pixels are read as *codes*: bytes in which 0 is nodata, and `codes[i]` is the class of
`legend.rows[i]`. A row's `value` is the number in the file. In a map of bytes whose nodata is 0,
as isoseg's are, code and value are the same. In any other, the codes count from 1 in the order of
the values.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import RasterioError
from rasterio.windows import Window

from isoseg.classmap.colors import distinct_colors
from isoseg.classmap.files import MapFiles, Storage
from isoseg.classmap.legend import Legend, MapClass
from isoseg.classmap.tables import ClassTable, read_class_table
from isoseg.classmap.tally import Tally
from isoseg.errors import InputError
from isoseg.grid import Grid, Tiling
from isoseg.locations import public, scrub
from isoseg.options.fit import MAX_CLASSES
from isoseg.parallel import Workers

TILE_PIXELS = 2**21


@dataclass(frozen=True)
class ClassMap:
    """It holds no file open, so it needs no closing and can be pickled."""

    path: str
    sources: tuple[str, ...]
    """Every file that GDAL reads for it."""
    grid: Grid
    windows: Tiling
    """Tiles of whole blocks of the file, for a pass over the map."""
    dtype: np.dtype
    nodata: float | None
    masked: bool
    """Whether a mask or an alpha band hides pixels."""
    legend: Legend
    """In the order of the values, with counts and areas from the pixels themselves."""

    @property
    def files(self) -> MapFiles:
        return MapFiles(Path(self.path))

    @property
    def plain(self) -> bool:
        """Whether codes are the file's own values."""
        return self.dtype == np.uint8 and self.nodata == 0 and not self.masked

    @property
    def codes(self) -> tuple[int, ...]:
        """The code of each legend row."""
        rows = self.legend.rows
        return tuple(row.value for row in rows) if self.plain else tuple(range(1, len(rows) + 1))

    def storage(self, codes: Sequence[int]) -> Storage | None:
        """How to write a map like this one, from these codes. What a mask hid becomes nodata."""
        if self.plain:
            return None
        nodata, rows = self.nodata, self.legend.rows
        if nodata is None and sum(row.pixels for row in rows) < self.grid.width * self.grid.height:
            spare = [0, np.nan] if self.dtype.kind == "f" else [0, *range(255, 0, -1)]
            numbers = np.array(spare).astype(self.dtype)
            nodata = numbers[~np.isin(numbers, [row.value for row in rows])][0].item()
        return Storage(self.dtype, nodata, codes)

    def read(self, window: Window) -> np.ndarray:
        """The uint8 codes of a window. Safe to call from several threads."""
        if self.plain:
            with _opened(self.path) as dataset:
                return dataset.read(1, window=window)
        values = np.array([row.value for row in self.legend.rows], self.dtype)
        stored, valid = self.read_stored(window)
        if self.dtype.kind == "f" or self.dtype.itemsize > 2:
            return (np.searchsorted(values, stored).astype(np.uint8) + 1) * valid
        unsigned = f"u{self.dtype.itemsize}"
        table = np.zeros(256**self.dtype.itemsize, np.uint8)
        table[values.view(unsigned)] = self.codes
        return table.take(stored.view(unsigned)) * valid

    def read_stored(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """The file's own numbers, and where they are valid."""
        with _opened(self.path) as dataset:
            stored = dataset.read(1, window=window)
            valid = np.isfinite(stored)
            if self.masked and dataset.count > 1:
                valid &= dataset.read(2, window=window) != 0
            elif self.masked:
                valid &= dataset.read_masks(1, window=window) != 0
        if self.nodata is not None:
            with np.errstate(over="ignore"):
                valid &= stored != self.nodata
        return stored, valid


def open_map(path: str | os.PathLike[str]) -> ClassMap:
    """Open a raster of classes, and count them.

    Names come from the raster and its attribute table, and not from its CSV, which users edit.
    """
    path = os.fspath(path)
    name = public(path)
    with _opened(path) as dataset:
        bands = sum(kind != ColorInterp.alpha for kind in dataset.colorinterp)
        if bands != 1 or dataset.count > 2:
            raise InputError(f"{name} is not a class map: it has {dataset.count} bands, not one")
        if "complex" in dataset.dtypes[0]:
            raise InputError(f"{name} is not a class map: it holds complex values")
        grid, table = Grid.of(dataset), read_class_table(dataset)
        masked = dataset.count > 1 or MaskFlags.per_dataset in dataset.mask_flag_enums[0]
        storage = np.dtype(dataset.dtypes[0]), dataset.nodata, masked
        windows = grid.block_tiling(dataset.block_shapes[0], TILE_PIXELS)
        found = ClassMap(path, tuple(dataset.files), grid, windows, *storage, Legend(()))

    with Workers(2) as workers:
        if not found.plain:
            found = _with_classes(found, _values_present(found, workers), table, Tally(grid))
        tally = Tally(grid)
        for window, codes in zip(
            found.windows, workers.map(found.read, found.windows), strict=True
        ):
            tally.add(window, codes)
    if not tally.pixels[1:].any():
        raise InputError(f"{name} has no valid pixel")
    values = {row.value for row in found.legend.rows} or set(tally.pixels.nonzero()[0].tolist())
    return _with_classes(found, values, table, tally)


@contextmanager
def _opened(path: str) -> Iterator[Any]:
    try:
        with rasterio.open(path) as dataset:
            yield dataset
    except RasterioError as error:
        reason = str(error.__cause__ or error).removeprefix(f"{path}: ")
        raise InputError(scrub(f"cannot read {path}: {reason}", path)) from error


def _values_present(class_map: ClassMap, workers: Workers) -> set[int]:
    def distinct(window: Window) -> np.ndarray:
        stored, valid = class_map.read_stored(window)
        valid[:, 1:] &= (stored[:, 1:] != stored[:, :-1]) | ~valid[:, :-1]  # One of each run.
        return np.unique(stored[valid])

    name, values = public(class_map.path), set[int]()
    for found in workers.map(distinct, class_map.windows):
        if class_map.dtype.kind == "f" and (odd := found[found != np.rint(found)]).size:
            raise InputError(f"{name} is not a class map: it holds fractions, such as {odd[0]:g}")
        values.update(map(int, found[: MAX_CLASSES + 1]))
        if len(values) > MAX_CLASSES:
            raise InputError(f"{name} is not a class map: it has more than {MAX_CLASSES} values")
    return values


def _with_classes(found: ClassMap, values: set[int], table: ClassTable, tally: Tally) -> ClassMap:
    """With a legend of these values, and of the empty classes that isoseg's own table lists."""
    if found.plain:
        values = {value for value in values | table.pixels.keys() if 0 < value <= MAX_CLASSES}
    ordered = sorted(values)
    unlisted = [value for value in ordered if value not in table.colors]
    spare = distinct_colors(len(unlisted)) if unlisted else []
    colors = table.colors | dict(zip(unlisted, spare, strict=True))
    classes = [
        MapClass(value, table.names.get(value, "").strip() or f"Class {value}", colors[value])
        for value in ordered
    ]
    codes = ordered if found.plain else range(1, len(ordered) + 1)
    # Spectra are those of the map as it was written, so they go if it was cropped or painted.
    counts = {value: int(tally.pixels[code]) for value, code in zip(ordered, codes, strict=True)}
    bands, spectra = (table.bands, table.spectra) if counts == table.pixels else ((), {})
    return replace(found, legend=tally.legend(classes, bands, spectra, codes=codes))
