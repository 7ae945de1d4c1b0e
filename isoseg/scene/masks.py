"""What to keep and what to leave out. A mask is a scene with no bands: only its validity counts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rasterio import Affine
from rasterio.windows import Window

from isoseg.grid import Grid
from isoseg.scene.base import Scene, SceneView, Tile, all_of
from isoseg.scene.geometry import pixel_size
from isoseg.scene.layers import Quality

METERS_PER_DEGREE = 111_320


def _covering(inside: np.ndarray) -> Tile:
    return Tile(np.empty((0, *inside.shape), np.uint8), all_of([inside]))


class BandMask(SceneView):
    def __init__(self, source: Scene) -> None:
        super().__init__(source)
        self.bands, self.dtype = (), np.dtype(np.uint8)


class ValueMask(BandMask):
    """Where a band has one of `values`, or without them, where it is valid and not zero."""

    def __init__(self, source: Scene, values: Sequence[float]) -> None:
        super().__init__(source)
        self._values = values

    def read(self, window: Window) -> Tile:
        tile = self.source.read(window)
        band = tile.pixels[0]
        if not self._values:
            return _covering((band != 0) & tile.mask)
        return _covering(np.logical_or.reduce([band == value for value in self._values]))


class ClearMask(BandMask):
    """Where a product's quality layer shows ground, further than `buffer` meters from a cloud."""

    def __init__(self, source: Scene, quality: Quality, buffer: float) -> None:
        super().__init__(source)
        self._quality, crs = quality, source.grid.crs
        unit = 1.0 if not crs else METERS_PER_DEGREE if crs.is_geographic else crs.units_factor[1]
        across, down = (size * unit for size in pixel_size(source.grid))
        buffer *= 1 + 1e-9
        self._reaches = [
            int(math.sqrt(buffer**2 - (row * down) ** 2) / across)
            for row in range(int(buffer / down) + 1)
        ]
        """How far the buffer reaches to each side, for each distance in rows."""

    def read(self, window: Window) -> Tile:
        wide, inner = self.grid.widen(window, max(len(self._reaches) - 1, self._reaches[0]))
        codes = self.source.read(wide).pixels[0]
        clouded = widened(self._quality.clouded(codes), self._reaches)[inner]
        return _covering(~(clouded | self._quality.blank(codes[inner])))


def widened(mask: np.ndarray, reaches: Sequence[int]) -> np.ndarray:
    """`reaches` says how far to each side, for each distance in rows."""
    if not mask.any():
        return mask
    result, across, reached = mask.copy(), mask.copy(), 0
    for distance, reach in reversed(list(enumerate(reaches))):
        for step in range(reached + 1, reach + 1):
            across[:, step:] |= mask[:, :-step]
            across[:, :-step] |= mask[:, step:]
        reached = reach
        result[distance:] |= across[: -distance or None]
        result[: -distance or None] |= across[distance:]
    return result


class PolygonMask(Scene):
    """The pixels whose centers lie inside polygons, which are given in the grid's CRS."""

    def __init__(self, polygons: np.ndarray, grid: Grid, files: Sequence[str]) -> None:
        import shapely

        assert grid.transform
        self.name, self.grid, self.bands, self.files = files[0], grid, (), tuple(files)
        self.dtype, self.block_shape = np.dtype(np.uint8), (1, grid.width)
        to_pixels = ~grid.transform

        def place(points: np.ndarray) -> np.ndarray:
            # Rounded, so that moving them to a window's corner is exact.
            return np.round(np.column_stack(to_pixels @ points.T) * 2**16) / 2**16

        self._polygons = shapely.transform(polygons, place)
        self._boxes = shapely.bounds(self._polygons).T

    def read(self, window: Window) -> Tile:
        from rasterio.features import rasterize

        (top, bottom), (left, right) = window.toranges()
        x0, y0, x1, y1 = self._boxes
        near = self._polygons[(x0 < right) & (x1 > left) & (y0 < bottom) & (y1 > top)]
        inside = np.zeros((window.height, window.width), np.uint8)
        if len(near):
            rasterize(near, out=inside, transform=Affine.translation(left, top))
        return _covering(inside.view(bool))

    def close(self) -> None:
        pass


@dataclass(frozen=True)
class Rule:
    mask: Scene
    keeps: bool
    """Whether what the mask covers is kept, or left out."""


class MaskedScene(SceneView):
    """Reads only the part of a window that its rules keep."""

    def __init__(self, source: Scene, rules: Sequence[Rule]) -> None:
        super().__init__(source)
        self._rules = rules
        masks = [file for rule in rules for file in rule.mask.files]
        self.files = tuple(dict.fromkeys([*source.files, *masks]))

    def read(self, window: Window) -> Tile:
        kept = np.ones((window.height, window.width), bool)
        for rule in self._rules:
            if kept.any():
                kept &= rule.mask.read(window).mask == rule.keeps
        rows, columns = (np.flatnonzero(kept.any(axis)).tolist() for axis in (1, 0))
        if not rows:
            return Tile(np.zeros((len(self.bands), *kept.shape), self.dtype), kept)
        height, width = rows[-1] + 1 - rows[0], columns[-1] + 1 - columns[0]
        part = Window(window.col_off + columns[0], window.row_off + rows[0], width, height)
        tile = self.source.read(part)
        if part == window:
            return Tile(tile.pixels, all_of([kept, tile.valid]))
        at = Window(columns[0], rows[0], width, height).toslices()
        pixels = np.zeros((len(self.bands), *kept.shape), self.dtype)
        pixels[:, *at] = tile.pixels
        kept[at] &= tile.mask
        return Tile(pixels, kept)

    def close(self) -> None:
        for rule in self._rules:
            rule.mask.close()
        super().close()
