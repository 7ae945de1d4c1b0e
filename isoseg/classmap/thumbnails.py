"""A coarse copy of a map, to compare it with others of the same ground."""

import base64
import zlib

import numpy as np
from rasterio._err import CPLE_BaseError
from rasterio.errors import RasterioError
from rasterio.warp import transform
from rasterio.windows import Window

from isoseg.grid import Grid

SIDE = 128
FEWEST_POINTS = 200
MOST_PARTNERS = 4
LEAST_SHARED = 0.5


class Thumbnail:
    def __init__(self, grid: Grid, text: str | None = None) -> None:
        self.grid = grid
        self._rows, self._columns = (
            np.unique(((np.arange(SIDE) + 0.5) * length / SIDE).astype(int))
            for length in (grid.height, grid.width)
        )
        self.labels = np.zeros((len(self._rows), len(self._columns)), np.uint8)
        if text:
            self.labels.flat[:] = np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8)

    def add(self, window: Window, labels: np.ndarray) -> None:
        row_range, column_range = window.toranges()
        rows = slice(*self._rows.searchsorted(row_range))
        columns = slice(*self._columns.searchsorted(column_range))
        at = self._rows[rows, None] - window.row_off, self._columns[columns] - window.col_off
        self.labels[rows, columns] = labels[at]

    def as_text(self) -> str:
        return base64.b64encode(zlib.compress(self.labels.tobytes())).decode()

    def shared_with(self, other: "Thumbnail") -> float | None:
        """The overlap of the class shares on the ground that both show; None if that is little."""
        rows, columns = np.nonzero(self.labels)
        x, y = _projected(
            self.grid, self._columns[columns] + 0.5, self._rows[rows] + 0.5, other.grid.crs
        )
        assert other.grid.transform
        with np.errstate(invalid="ignore"):
            across, down = ~other.grid.transform @ (x, y)
        across, down = across / other.grid.width, down / other.grid.height
        inside = (across >= 0) & (across < 1) & (down >= 0) & (down < 1)
        places = np.stack([down[inside], across[inside]], axis=1) * other.labels.shape
        theirs = other.labels[*places.astype(int).T]
        both = self.labels[rows, columns][inside][theirs > 0], theirs[theirs > 0]
        if len(both[0]) < FEWEST_POINTS:
            return None
        counts = [np.bincount(labels, minlength=256) for labels in both]
        return float(np.min(counts, axis=0).sum() / len(both[0]))


def strangers(maps: dict[str, Thumbnail]) -> list[tuple[float, str, str]]:
    """Pairs that share ground but few classes. Each map is held against a few earlier ones."""
    names = [name for name, item in maps.items() if item.grid.crs and item.grid.transform]
    crs = maps[names[0]].grid.crs if names else None
    if len({maps[name].grid.crs for name in names}) > 1:
        crs = "EPSG:4326"
    boxes = np.array([_box(maps[name].grid, crs) for name in names])
    pairs = []
    for place, name in enumerate(names):
        box, earlier = boxes[place], boxes[:place]
        sides = np.minimum(box[1], earlier[:, 1]) - np.maximum(box[0], earlier[:, 0])
        areas = sides.clip(min=0).prod(axis=1)
        for other in np.argsort(-areas, kind="stable")[:MOST_PARTNERS]:
            if areas[other] > 0:
                # The smaller map has more of its points in the overlap.
                sizes = np.ptp(boxes[[place, other]], axis=1).prod(axis=1)
                small, large = (maps[(name, names[other])[i]] for i in np.argsort(sizes))
                shared = small.shared_with(large)
                if shared is not None and shared < LEAST_SHARED:
                    pairs.append((shared, names[other], name))
    return pairs


def _box(grid: Grid, crs: object) -> np.ndarray:
    corners = np.array([0, grid.width] * 2), np.repeat([0, grid.height], 2)
    points = np.nan_to_num(_projected(grid, *corners, crs), posinf=0, neginf=0)
    return np.array([points.min(axis=1), points.max(axis=1)])


def _projected(grid: Grid, columns: np.ndarray, rows: np.ndarray, crs: object) -> np.ndarray:
    """Not finite where there is no way from the grid's CRS to `crs`."""
    assert grid.transform
    x, y = grid.transform @ (columns, rows)
    try:
        return np.array((x, y) if grid.crs == crs else transform(grid.crs, crs, x, y))
    except (CPLE_BaseError, RasterioError):
        return np.full((2, len(x)), np.nan)
