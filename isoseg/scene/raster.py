"""One raster file, and a scene of some of its bands."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from rasterio.enums import MaskFlags
from rasterio.windows import Window

from isoseg.errors import InputError
from isoseg.grid import Grid
from isoseg.locations import public
from isoseg.scene.base import Band, Scene, Tile, all_of
from isoseg.scene.handles import Handles
from isoseg.scene.integrity import checked_files

HUGE = 3.39e38  # Programs round the largest float32 in many ways, and all of them mean "missing".
LOSSY = ("JPEG", "WEBP")


class Raster:
    """What a file says of itself. Its bands are numbered from 1, and its lists run from 0."""

    def __init__(self, path: str) -> None:
        self.name = public(path)
        self.handles = Handles(path)
        with self.handles.borrow() as dataset:
            if not dataset.count:
                raise _no_bands(self.name, dataset.subdatasets)
            self.files = tuple(checked_files(dataset))
            self.grid, self.count = Grid.of(dataset), dataset.count
            self.dtypes, self.block_shapes = dataset.dtypes, dataset.block_shapes
            self.descriptions = dataset.descriptions
            self.colors = [color.name for color in dataset.colorinterp]
            self.scales, self.offsets = dataset.scales, dataset.offsets
            self.nodata, self.mask_flags = dataset.nodatavals, dataset.mask_flag_enums
            tiled = self.block_shapes[0][1] < dataset.width
            compression = dataset.tags(ns="IMAGE_STRUCTURE").get("COMPRESSION", "")
            self.slow_to_decode = tiled and bool(dataset.driver.startswith("JP2") or compression)
            self.lossy = dataset.driver in LOSSY or compression.endswith(LOSSY)
        if any("complex" in dtype for dtype in self.dtypes):
            self.handles.close()
            raise InputError(
                f"{self.name} holds complex values; classify their amplitude instead: "
                f'"DERIVED_SUBDATASET:AMPLITUDE:{self.name}"'
            )

    def band(self, index: int, name: str, role: str | None = None) -> Band:
        scale, offset = self.scales[index - 1], self.offsets[index - 1]
        if not (scale and math.isfinite(scale + offset)):  # Some programs write 0 for "none".
            return Band(name, role)
        return Band(name, role, scale, offset)

    def dtype(self, indexes: Sequence[int]) -> np.dtype:
        return np.result_type(*{self.dtypes[index - 1] for index in indexes})

    def pixels(self, dataset: Any, indexes: Sequence[int], window: Window) -> np.ndarray:
        if len({self.dtypes[index - 1] for index in indexes}) == 1:
            return dataset.read(list(indexes), window=window)
        planes = [dataset.read(index, window=window) for index in indexes]
        return np.stack(planes, dtype=self.dtype(indexes))


def _no_bands(name: str, subdatasets: list[str]) -> InputError:
    if not subdatasets:
        return InputError(f"{name} has no bands")
    plain = (item.replace('"', "") for item in subdatasets)  # rasterio 1.5 quotes the file.
    listed = " ".join(f'"{public(item)}"' for item in plain)
    return InputError(f"{name} holds subdatasets; give one or more of them as the input: {listed}")


class RasterScene(Scene):
    """Valid where the file's own nodata values, masks and alpha bands say so."""

    def __init__(
        self,
        raster: Raster,
        indexes: Sequence[int],
        bands: Sequence[Band] = (),
        alphas: Sequence[int] = (),
        nodata: float | str | None = None,
        fill: Sequence[float] = (),
    ) -> None:
        """`nodata` is --nodata, which replaces both the file's value and `fill`, a product's."""
        self.raster, self.indexes, self.alphas = raster, tuple(indexes), tuple(alphas)
        self.name, self.grid, self.files = raster.name, raster.grid, raster.files
        self.bands = tuple(bands) or tuple(Band(f"band {index}") for index in indexes)
        self.dtype = raster.dtype(indexes)
        self.block_shape = raster.block_shapes[indexes[0] - 1]
        self._limit = np.float64(math.inf if nodata == "none" else HUGE)
        self.gaps: list[list[Any]] = []
        """For each band, the values that stand for no data."""
        self.masked: list[int] = []
        """The bands whose masks GDAL has to be asked for."""
        for index in indexes:
            dtype, flags = np.dtype(raster.dtypes[index - 1]), raster.mask_flags[index - 1]
            values = [raster.nodata[index - 1], *fill] if nodata is None else [nodata]
            shared = MaskFlags.per_dataset in flags and MaskFlags.alpha not in flags
            # rasterio gives nodata as a float, which cannot hold every 64-bit integer.
            inexact = nodata is None and MaskFlags.nodata in flags and dtype.name.endswith("int64")
            held = {_as_stored(value, dtype) for value in values[inexact:]} - {None}
            self.gaps.append(sorted(held))
            if not flags or inexact or (shared and not self.masked):
                self.masked.append(index)

    def read(self, window: Window) -> Tile:
        with self.raster.handles.borrow() as dataset:
            pixels = self.raster.pixels(dataset, self.indexes, window)
            return Tile(pixels, self.validity(dataset, pixels, window))

    def validity(self, dataset: Any, pixels: np.ndarray, window: Window) -> np.ndarray | None:
        valid = all_of(dataset.read(index, window=window) != 0 for index in self.alphas)
        for index in self.masked:
            valid = all_of([valid, dataset.read_masks(index, window=window) != 0])
        floats = pixels.dtype.kind == "f"
        for band, gaps in zip(pixels, self.gaps, strict=True):
            if not (gaps or floats):
                continue
            # Most tiles have no gap, which their range shows faster than a comparison does.
            low = band.min()
            if not floats and gaps[-1] < low:
                continue
            high = band.max()
            masks = [band != gap for gap in gaps if not (gap < low or gap > high)]
            if floats and not -self._limit < low <= high < self._limit:
                masks.append(np.abs(band) < band.dtype.type(self._limit))
            valid = all_of([valid, *masks]) if masks else valid
        return valid

    def close(self) -> None:
        self.raster.handles.close()


def _as_stored(value: float | str | None, dtype: np.dtype) -> Any:
    """`value` as a band of this type holds it, or None if it cannot."""
    if value is None or isinstance(value, str) or not math.isfinite(value):
        return None
    if dtype.kind == "f":
        return dtype.type(value) if abs(value) <= float(np.finfo(dtype).max) else None
    whole = int(value) == value and np.iinfo(dtype).min <= value <= np.iinfo(dtype).max
    return dtype.type(value) if whole else None
