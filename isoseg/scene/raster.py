"""A scene in one raster file."""

from collections.abc import Sequence

import numpy as np
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.windows import Window

from isoseg.errors import InputError, UsageError
from isoseg.grid import Grid
from isoseg.scene.base import Band, Scene, Tile
from isoseg.scene.handles import Handles
from isoseg.scene.sensors import roles_of


class RasterScene(Scene):
    def __init__(self, path: str, wanted: Sequence[str] | None = None) -> None:
        self.name = path
        self._handles = Handles(path)
        with self._handles.borrow() as dataset:
            names = [text or f"band {n}" for n, text in enumerate(dataset.descriptions, 1)]
            kinds = enumerate(dataset.colorinterp, 1)
            self._alphas = [n for n, kind in kinds if kind == ColorInterp.alpha]
            if wanted:
                self._indexes = [_find_band(item, names, path) for item in wanted]
            else:
                self._indexes = [n for n in dataset.indexes if n not in self._alphas]
            if not self._indexes:
                raise InputError(f"{path} has no bands")
            at = [n - 1 for n in self._indexes]
            if any("complex" in dataset.dtypes[i] for i in at):
                raise InputError(f"{path} holds complex values; classify their amplitude instead")
            self.grid = Grid.of(dataset)
            self.bands = tuple(
                Band(names[i], roles_of(names)[i], dataset.scales[i], dataset.offsets[i])
                for i in at
            )
            self.dtype = np.result_type(*(dataset.dtypes[i] for i in at))
            self.block_shape = dataset.block_shapes[at[0]]
            self.files = tuple(dataset.files)
            self._nodata = [dataset.nodatavals[i] for i in at]
            self._masked = dataset.mask_flag_enums[at[0]] == [MaskFlags.per_dataset]

    def read(self, window: Window) -> Tile:
        with self._handles.borrow() as dataset:
            pixels = dataset.read(self._indexes, window=window)
            masks = [dataset.read(n, window=window) != 0 for n in self._alphas]
            if self._masked:
                masks.append(dataset.read_masks(self._indexes[0], window=window) != 0)
        for band, nodata in zip(pixels, self._nodata, strict=True):
            # Most tiles have no gap, which their range shows faster than a comparison does.
            if nodata is not None and not (nodata < band.min() or nodata > band.max()):
                masks.append(band != pixels.dtype.type(nodata))
            if pixels.dtype.kind == "f":
                masks.append(np.isfinite(band))
        valid = np.logical_and.reduce(masks) if masks else None
        return Tile(pixels, None if valid is None or valid.all() else valid)

    def close(self) -> None:
        self._handles.close()


def _find_band(item: str, names: list[str], path: str) -> int:
    if item.isdecimal() and 1 <= int(item) <= len(names):
        return int(item)
    for number, name in enumerate(names, 1):
        if name.casefold() == item.casefold():
            return number
    raise UsageError(f"--bands: {path} has no band {item!r}; it has {', '.join(names)}")
