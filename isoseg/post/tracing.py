"""Traces the patches of a class map as polygons.

GDAL holds all that it traces in memory, so it gets the map in strips. The pieces that a strip's
lower edge cuts wait until their patch is complete, and are then joined.
"""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
from rasterio import Affine
from rasterio.features import shapes
from rasterio.windows import Window

from isoseg import progress
from isoseg.classmap.areas import PixelAreas
from isoseg.classmap.reading import ClassMap
from isoseg.grid import Grid
from isoseg.jit import kernel

STRIP_PIXELS = 2**22


@dataclass(frozen=True)
class Pieces:
    """Polygons in columns and rows. Those of one patch share a number in `patches`."""

    polygons: np.ndarray
    codes: np.ndarray
    hectares: np.ndarray
    """NaN where areas cannot be known."""
    patches: np.ndarray

    def where(self, chosen: np.ndarray) -> "Pieces":
        return Pieces(*(column[chosen] for column in vars(self).values()))

    def __add__(self, other: "Pieces") -> "Pieces":
        columns = zip(vars(self).values(), vars(other).values(), strict=True)
        return Pieces(*(np.concatenate(pair) for pair in columns))

    def joined(self) -> "Pieces":
        """With one polygon for each patch."""
        order = self.patches.argsort(kind="stable")
        _, starts, sizes = np.unique(self.patches[order], return_index=True, return_counts=True)
        whole = self.where(order[starts])
        for index in np.flatnonzero(sizes > 1):
            members = order[starts[index] : starts[index] + sizes[index]]
            whole.polygons[index] = _join(self.polygons[members])
            whole.hectares[index] = self.hectares[members].sum()
        return whole


def trace(class_map: ClassMap) -> Iterator[Pieces]:
    """All the pieces of some patches at a time. A patch's pixels share edges, not just corners."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    grid = class_map.grid
    areas = PixelAreas.of(grid)
    strips = grid.tiling(max(STRIP_PIXELS // grid.width, 1), grid.width)
    waiting = Pieces(np.empty(0, object), np.empty(0, np.uint8), np.empty(0), np.empty(0, int))
    # The row above the strip: its codes, and which patches they belong to.
    codes_above, above = np.zeros(grid.width, np.uint8), np.zeros(grid.width, int)
    known = 0  # The patch numbers in use.

    for strip in progress.track(strips, "Tracing", len(strips)):
        codes = class_map.read(strip)
        fresh, top, bottom = _trace_strip(codes, strip, grid, areas)
        fresh.patches[:] += known
        meet = (codes[0] == codes_above) & (codes_above > 0)
        links = np.ones(meet.sum(), bool), (above[meet], top[meet] + known)
        nodes = known + len(fresh.codes)
        _, merged = connected_components(coo_array(links, (nodes, nodes)), directed=False)
        pieces = waiting + fresh
        pieces.patches[:] = merged[pieces.patches]

        codes_above = codes[-1] * (strip.row_off + strip.height < grid.height)
        cut = codes_above > 0
        above[cut] = merged[bottom[cut] + known]
        unfinished = np.isin(pieces.patches, above[cut])
        yield pieces.where(~unfinished)
        # Renumbered, so that the graph does not grow with the map.
        waiting = pieces.where(unfinished)
        in_use, waiting.patches[:] = np.unique(waiting.patches, return_inverse=True)
        above, known = np.searchsorted(in_use, above), len(in_use)


def _trace_strip(
    codes: np.ndarray, strip: Window, grid: Grid, areas: PixelAreas | None
) -> tuple[Pieces, np.ndarray, np.ndarray]:
    """The strip's pieces, and which of them lies along each pixel of its first and last row."""
    import shapely

    numbers, ring_starts, first_rings, found = array("d"), [0], [0], []
    shift = Affine.translation(0, strip.row_off)
    for polygon, code in shapes(codes, None if codes.all() else codes > 0, transform=shift):
        for ring in polygon["coordinates"]:
            numbers.fromlist(list(chain.from_iterable(ring)))
            ring_starts.append(len(numbers) // 2)
        first_rings.append(len(ring_starts) - 1)
        found.append(code)

    corners = np.frombuffer(numbers).reshape(-1, 2)
    offsets = np.array(ring_starts), np.array(first_rings)
    hectares, edges = np.zeros(len(found)), np.zeros((2, strip.width), np.int64)
    _measure(corners, *offsets, strip.row_off, *_area_sums(areas, grid, strip), hectares, edges)
    polygons = shapely.from_ragged_array(shapely.GeometryType.POLYGON, corners, offsets)
    pieces = Pieces(polygons, np.array(found, np.uint8), hectares, np.arange(len(found)))
    return pieces, edges[0], edges[1]


def _area_sums(
    areas: PixelAreas | None, grid: Grid, strip: Window
) -> tuple[np.ndarray, np.ndarray]:
    """Rows of the hectares to the left of each pixel edge, and which row serves each of the strip.

    Pixels count with the area of their cell, as they do in the legend.
    """
    if areas is None:
        return np.full((1, strip.width + 1), np.nan), np.zeros(strip.height, np.intp)
    centers, cells = [], []
    limits = grid.height, grid.width
    for span, size, limit in zip(strip.toranges(), areas.cell_shape, limits, strict=True):
        starts, cell = np.unique(np.arange(*span) // size * size, return_inverse=True)
        centers.append((starts + np.minimum(starts + size, limit)) / 2)
        cells.append(cell)
    sums = np.zeros((len(centers[0]), strip.width + 1))
    sums[:, 1:] = areas.at(centers[0][:, None], centers[1])[:, cells[1]].cumsum(axis=1)
    return sums, cells[0]


@kernel
def _measure(
    corners: np.ndarray,
    ring_starts: np.ndarray,
    first_rings: np.ndarray,
    top: int,
    left_of: np.ndarray,
    cell_rows: np.ndarray,
    hectares: np.ndarray,
    edges: np.ndarray,
) -> None:
    """Walk each outline: upright steps add up to the area, and level ones may lie on an edge."""
    for piece in range(len(hectares)):
        for ring in range(first_rings[piece], first_rings[piece + 1]):
            enclosed = 0.0
            for at in range(ring_starts[ring], ring_starts[ring + 1] - 1):
                x, y = int(corners[at, 0]), int(corners[at, 1]) - top
                next_x, next_y = int(corners[at + 1, 0]), int(corners[at + 1, 1]) - top
                for row in range(y, next_y):
                    enclosed += left_of[cell_rows[row], x]
                for row in range(next_y, y):
                    enclosed -= left_of[cell_rows[row], x]
                if y == 0 or y == len(cell_rows):
                    for column in range(min(x, next_x), max(x, next_x)):
                        edges[min(y, 1), column] = piece
            hectares[piece] += abs(enclosed) if ring == first_rings[piece] else -abs(enclosed)


def _join(pieces: np.ndarray) -> object:
    """No hole reaches a strip's edge, so only the outlines need the costly union."""
    import shapely

    rings, owners = shapely.get_rings(pieces, return_index=True)
    is_outline = np.diff(owners, prepend=-1) > 0
    # A buffer of no width is the union, and on whole numbers as exact, in a quarter of the time.
    outline, *gaps = shapely.get_rings(
        shapely.buffer(shapely.multipolygons(shapely.polygons(rings[is_outline])), 0)
    )
    return shapely.polygons(outline, [*gaps, *rings[~is_outline]] or None)
