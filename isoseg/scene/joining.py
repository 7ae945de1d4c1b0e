"""Scenes on one grid, read as one."""

from collections.abc import Sequence

import numpy as np
from rasterio.windows import Window

from isoseg.grid import Grid
from isoseg.scene.base import Scene, Tile, all_of

BLOCK_BYTES = 64 * 2**20


class JoinedScene(Scene):
    def __init__(
        self, parts: Sequence[Scene], grid: Grid, order: Sequence[str], leading: Sequence[Scene]
    ) -> None:
        """`order` names the bands, and tiles follow the blocks of the `leading` parts."""
        self._parts, self.name, self.grid = parts, parts[0].name, grid
        bands = {band.name: band for part in parts for band in part.bands}
        self.bands = tuple(bands[name] for name in order)
        self._places = [[order.index(band.name) for band in part.bands] for part in parts]
        self.dtype = np.result_type(*{part.dtype for part in parts})
        self.files = tuple(dict.fromkeys(file for part in parts for file in part.files))

        shapes = [part.block_shape for part in leading]
        affordable = BLOCK_BYTES // (len(self.bands) * self.dtype.itemsize)
        height, width = max(shapes)[0], max(width for _, width in shapes)
        if height * width > affordable:  # Tiles beside strips, or very many files.
            width = max(shapes)[1]
        while height > 1 and height * width > affordable:
            height = -(-height // 2)
        self.block_shape = height, width

    def read(self, window: Window) -> Tile:
        pixels = np.empty((len(self.bands), window.height, window.width), self.dtype)
        valid = None
        for part, places in zip(self._parts, self._places, strict=True):
            tile = part.read(window)
            pixels[places] = tile.pixels
            valid = valid if tile.valid is None else all_of([valid, tile.valid])
        return Tile(pixels, valid)

    def close(self) -> None:
        for part in self._parts:
            part.close()


def joined(
    parts: Sequence[Scene], grid: Grid, order: Sequence[str] = (), leading: Sequence[Scene] = ()
) -> Scene:
    names = [band.name for part in parts for band in part.bands]
    if len(parts) == 1 and list(order or names) == names:
        return parts[0]
    return JoinedScene(parts, grid, order or names, leading or parts)
