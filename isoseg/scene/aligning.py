"""A scene read on another grid.

A pixel's source follows from its own row and column alone, so any window gives the same values.
GDAL's warper does not promise that.
"""

import math
from collections.abc import Callable

import numpy as np
from rasterio import Affine
from rasterio.windows import Window

from isoseg.grid import Grid
from isoseg.scene import geometry
from isoseg.scene.base import Scene, SceneView, Tile, all_of

PART_VALUES = 2**21  # How much of the source is held at once.
WARP_PIXELS = 2**18  # Each takes several float64 coordinates.
LATTICE = 16  # Reprojection is exact every so many pixels, and linear in between.
AVERAGE_FROM = 1.5


def aligned(source: Scene, grid: Grid) -> Scene:
    if geometry.is_same(source.grid, grid):
        return source
    move = geometry.pixel_map(source.grid, grid)
    if move is None or abs(move.b) * grid.height + abs(move.d) * grid.width > geometry.SLACK:
        return Warped(source, grid)
    coarser = bool(source.bands) and min(abs(move.a), abs(move.e)) >= AVERAGE_FROM
    return (Averaged if coarser else Repeated)(source, grid, move)


class Regridded(SceneView):
    def __init__(self, source: Scene, grid: Grid) -> None:
        super().__init__(source)
        self.grid = grid

    def blank(self, window: Window) -> Tile:
        shape = window.height, window.width
        return Tile(np.zeros((len(self.bands), *shape), self.dtype), np.zeros(shape, bool))

    def span(self, rows: np.ndarray, columns: np.ndarray) -> Window:
        """The window of the source that holds these rows and columns."""
        top, left = int(rows.min()), int(columns.min())
        return Window(left, top, int(columns.max()) + 1 - left, int(rows.max()) + 1 - top)

    def too_large(self, span: Window, window: Window) -> bool:
        """Whether reading `span` takes much more memory than the result does."""
        allowed = max(PART_VALUES // max(len(self.bands), 1), 2 * window.width * window.height)
        return span.width * span.height > allowed and window.width * window.height > 1

    def in_halves(self, window: Window, read: Callable[[Window], Tile]) -> Tile:
        left, top, width, height = window.flatten()
        striped = self.source.block_shape[1] >= self.source.grid.width
        if height > 1 and (height >= width or striped):
            axis, cut = 0, height // 2
            parts = Window(left, top, width, cut), Window(left, top + cut, width, height - cut)
        else:
            axis, cut = 1, width // 2
            parts = Window(left, top, cut, height), Window(left + cut, top, width - cut, height)
        tiles = [read(part) for part in parts]
        pixels = np.concatenate([tile.pixels for tile in tiles], axis + 1)
        return Tile(pixels, all_of([np.concatenate([tile.mask for tile in tiles], axis)]))


class Repeated(Regridded):
    """Rows and columns run as in the source, so each is picked, or repeated, as a whole."""

    def __init__(self, source: Scene, grid: Grid, move: Affine) -> None:
        super().__init__(source, grid)
        self._axes = (move.e, move.f, source.grid.height), (move.a, move.c, source.grid.width)
        self._shift = geometry.shift(source.grid, grid)
        height, width = source.block_shape
        self.block_shape = (
            min(math.ceil(height / max(abs(move.e), 1)), grid.height),
            min(math.ceil(width / max(abs(move.a), 1)), grid.width),
        )
        if width >= source.grid.width:
            self.block_shape = self.block_shape[0], grid.width

    def places(self, window: Window, within: float) -> list[np.ndarray]:
        """Where in the source each row and each column lies, taken `within` its own pixel."""
        return [
            (np.arange(*extent) + within) * step + start
            for extent, (step, start, _) in zip(window.toranges(), self._axes, strict=True)
        ]

    def read(self, window: Window) -> Tile:
        rows, columns = (np.floor(p + geometry.SLACK).astype(int) for p in self.places(window, 0.5))
        near_rows = rows.clip(0, self.source.grid.height - 1)
        near_columns = columns.clip(0, self.source.grid.width - 1)
        row_inside, column_inside = rows == near_rows, columns == near_columns
        if not (row_inside.any() and column_inside.any()):
            return self.blank(window)
        span = self.span(near_rows, near_columns)
        if self.too_large(span, window):
            return self.in_halves(window, self.read)
        tile = self.source.read(span)
        inside = row_inside.all() and column_inside.all()
        if inside and self._shift is not None:
            return tile

        def pick(array: np.ndarray) -> np.ndarray:
            across = array.take(near_columns - span.col_off, -1)
            return across.take(near_rows - span.row_off, -2)

        valid = None if tile.valid is None else pick(tile.valid)
        covered = None if inside else np.outer(row_inside, column_inside)
        return Tile(pick(tile.pixels), all_of([valid, covered]))


class Averaged(Repeated):
    """The mean of the valid pixels whose centers lie in each pixel, if at least half are valid."""

    def __init__(self, source: Scene, grid: Grid, move: Affine) -> None:
        super().__init__(source, grid, move)
        self.dtype = np.result_type(source.dtype, np.float32)

    def read(self, window: Window) -> Tile:
        fenced = Window(window.col_off, window.row_off, window.width + 1, window.height + 1)
        rows, columns = (
            np.floor(place + 0.5 + geometry.SLACK).astype(int).clip(0, size)
            for place, (_, _, size) in zip(self.places(fenced, 0), self._axes, strict=True)
        )
        if not (np.ptp(rows) and np.ptp(columns)):
            return self.blank(window)
        span = Window(int(columns.min()), int(rows.min()), int(np.ptp(columns)), int(np.ptp(rows)))
        if self.too_large(span, window):
            return self.in_halves(window, self.read)
        tile = self.source.read(span)

        def total(plane: np.ndarray) -> np.ndarray:
            across = _sums(np.where(tile.mask, plane, 0), columns - span.col_off)
            return _sums(across.T, rows - span.row_off).T

        counts, areas = total(tile.mask), np.abs(np.outer(np.diff(rows), np.diff(columns)))
        pixels = np.empty((len(self.bands), *counts.shape), self.dtype)
        for mean, plane in zip(pixels, tile.pixels, strict=True):
            mean[:] = total(plane) / counts.clip(min=1)
        return Tile(pixels, all_of([(2 * counts >= areas) & (areas > 0)]))


def _sums(plane: np.ndarray, fences: np.ndarray) -> np.ndarray:
    """Of each row, between neighboring fences, which may run either way."""
    starts, filled = np.minimum(fences[:-1], fences[1:]), np.flatnonzero(np.diff(fences))
    filled = filled[np.argsort(starts[filled])]
    sums = np.zeros((len(plane), len(starts)))
    sums[:, filled] = np.add.reduceat(plane, starts[filled], axis=1, dtype=np.float64)
    return sums


class Warped(Regridded):
    """The nearest pixel of a source that is rotated, or in another CRS."""

    def __init__(self, source: Scene, grid: Grid) -> None:
        super().__init__(source, grid)
        self.block_shape = min(512, grid.height), min(512, grid.width)
        self._step = LATTICE if grid.width * grid.height > WARP_PIXELS else 1

    def read(self, window: Window) -> Tile:
        if window.width * window.height > WARP_PIXELS:
            return self.in_halves(window, self.read)
        columns, rows = self._places(window)
        grid, result = self.source.grid, self.blank(window)
        inside = (rows >= 0) & (rows < grid.height) & (columns >= 0) & (columns < grid.width)
        if not inside.any():
            return result
        rows, columns = rows[inside].astype(int), columns[inside].astype(int)
        span = self.span(rows, columns)
        if self.too_large(span, window):
            return self.in_halves(window, self.read)
        tile, at = self.source.read(span), (rows - span.row_off, columns - span.col_off)
        result.pixels[:, inside] = tile.pixels[:, *at]
        result.mask[inside] = tile.mask[at]
        return Tile(result.pixels, all_of([result.valid]))

    def _places(self, window: Window) -> list[np.ndarray]:
        step = self._step
        (row, down), (column, across) = (np.divmod(np.arange(*r), step) for r in window.toranges())
        knots = (np.arange(cells[0], cells[-1] + 2) * step + 0.5 for cells in (column, row))
        lattice = geometry.locate(self.source.grid, self.grid, *np.meshgrid(*knots))
        if step == 1:
            return [plane[:-1, :-1] for plane in lattice]
        row, column, places = row - row[0], column - column[0], []
        with np.errstate(invalid="ignore"):
            for plane in lattice:
                lines = plane[:, column] + np.diff(plane, axis=1)[:, column] * (across / step)
                places.append(lines[row] + np.diff(lines, axis=0)[row] * (down / step)[:, None])
        return places
