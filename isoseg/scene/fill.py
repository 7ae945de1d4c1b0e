"""Fill that a file does not declare."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from rasterio.windows import Window

from isoseg import progress
from isoseg.scene.base import Scene, SceneView, Tile, all_of
from isoseg.scene.probing import FILL_VALUES
from isoseg.scene.raster import HUGE

BULK = 8  # Pixels in a row.
COLLAR_SHARE = 0.05  # Of the edge.
WHITE_SHARE = 0.25  # Of the edge, for white that holds no corner and so is likely a cloud.
RIM_SAMPLES = 48
SCAN_VALUES = 2**22


@dataclass(frozen=True)
class Runs:
    """Stretches of rows, in reading order, relative to `area`."""

    area: Window
    rows: np.ndarray
    starts: np.ndarray
    stops: np.ndarray

    def only(self, kept: np.ndarray) -> "Runs":
        return Runs(self.area, self.rows[kept], self.starts[kept], self.stops[kept])

    def covers(self, window: Window) -> np.ndarray:
        top, left = window.row_off - self.area.row_off, window.col_off - self.area.col_off
        at = slice(*np.searchsorted(self.rows, [top, top + window.height]))
        steps = np.zeros((window.height, window.width + 1), np.int8)
        for ends, step in ((self.starts, 1), (self.stops, -1)):
            np.add.at(steps, (self.rows[at] - top, (ends[at] - left).clip(0, window.width)), step)
        return steps.cumsum(axis=1, dtype=np.int8)[:, :-1] > 0

    def on_edge(self) -> np.ndarray:
        """How many pixels of each run lie on the area's edge."""
        sides = (self.starts == 0).astype(int) + (self.stops == self.area.width)
        outer = (self.rows == 0) | (self.rows == self.area.height - 1)
        return np.where(outer, self.stops - self.starts, sides)

    def corners(self) -> int:
        outer = self.only((self.rows == 0) | (self.rows == self.area.height - 1))
        return int((outer.starts == 0).sum() + (outer.stops == self.area.width).sum())


class FilledScene(SceneView):
    """Leaves out the pixels that hold `value` in every band: all, or those of a `collar`."""

    def __init__(self, source: Scene, value: int, collar: Runs | None = None) -> None:
        super().__init__(source)
        self.value, self.collar = value, collar

    def read(self, window: Window) -> Tile:
        tile = self.source.read(window)
        fill = _holds(tile.pixels, self.value)
        if not fill.any():
            return tile
        fill = self.collar.covers(window) if self.collar else fill
        return Tile(tile.pixels, all_of([tile.valid, ~fill]))


def _holds(pixels: np.ndarray, value: int) -> np.ndarray:
    found = pixels[0] == value
    for band in pixels[1:] if found.any() else ():
        found &= band == value
    return found


def without_fill(
    scene: Scene, area: Window, patches: dict[Window, Tile], values: Sequence[int] = FILL_VALUES
) -> tuple[Scene, list[str]]:
    """`scene` less any fill that `patches` of its `area` show, and a description of each kind."""
    source, found = scene, []
    for value in values:
        held = {w: _holds(tile.pixels, value) & tile.mask for w, tile in patches.items()}
        if not any(_in_bulk(mask, window, area, value) for window, mask in held.items()):
            continue
        brightest = _brightest(patches, value)
        # A single band that marks its gaps, such as rainfall, means its zeros.
        if len(scene.bands) == 1 and value >= 0 and not all(t.mask.all() for t in patches.values()):
            continue
        if not _may_be_real(value, len(scene.bands), brightest):
            scene = FilledScene(scene, value)
            found.append(f"{value} in every band")
        elif collar := _collar(source, area, value, brightest):
            scene = FilledScene(scene, value, collar)
            found.append(f"{value} in every band, from the edge inward")
    return scene, found


def has_huge_fill(patches: dict[Window, Tile]) -> bool:
    """Such values never count, so this only decides whether the user is told."""
    floats = [np.abs(t.pixels[0]) for t in patches.values() if t.pixels.dtype.kind == "f"]
    return any(((plane >= HUGE) & np.isfinite(plane)).any() for plane in floats)


def _in_bulk(held: np.ndarray, window: Window, area: Window, value: int) -> bool:
    if not held.any():
        return False
    (top, bottom), (left, right) = np.equal(window.toranges(), area.toranges())
    edges = (top, held[0]), (bottom, held[-1]), (left, held[:, 0]), (right, held[:, -1])
    lines = [line for outer, line in edges if outer]
    if value < 0:  # No sensor gives these, so they need not touch the edge.
        lines.append(held.ravel())
    for line in lines:
        length = min(BULK, max(len(line), 3))
        counts = np.concatenate([[0], line.cumsum()])
        if (counts[length:] - counts[:-length] == length).any():
            return True
    return False


def _brightest(patches: dict[Window, Tile], value: int) -> float:
    shown = (t.pixels.max(axis=0)[t.mask & ~_holds(t.pixels, value)] for t in patches.values())
    return max(float(values.max(initial=0)) for values in shown)


def _may_be_real(value: int, bands: int, brightest: float) -> bool:
    """Whether pixels of this value could also be black, saturated, or just a measurement."""
    if value < 0:
        return False
    eight_bit = brightest <= 255
    return bands == 1 or value == 65535 or (eight_bit and (value == 255 or bands <= 4))


def _collar(scene: Scene, area: Window, value: int, brightest: float) -> Runs | None:
    """The pixels of `value` that are joined to the edge, unless they look like part of the picture.

    This is the one case that takes a pass over the scene.
    """
    runs = _joined_to_edge(_scan(scene, area, value))
    share, corners = runs.on_edge().sum() / (2 * (area.width + area.height)), runs.corners()
    if share < (WHITE_SHARE if value and not corners else COLLAR_SHARE):
        return None
    return runs if corners >= 3 or not _fades(scene, runs, value, brightest) else None


def _scan(scene: Scene, area: Window, value: int) -> Runs:
    found = []
    windows = list(_blockwise(scene, area))
    for window in progress.track(windows, "Tracing the collar", len(windows)):
        held = _holds(scene.read(window).pixels, value)
        rows, columns = np.nonzero(np.diff(held, axis=1, prepend=False, append=False))
        columns += window.col_off - area.col_off
        part = rows[::2] + window.row_off - area.row_off, columns[::2], columns[1::2]
        found.append(np.array(part, np.int32))
    rows, starts, stops = np.concatenate(found, axis=1)
    order = np.lexsort((starts, rows))
    rows, starts, stops = rows[order], starts[order], stops[order]
    # Mend the runs that the windows cut.
    parted = (rows[1:] != rows[:-1]) | (starts[1:] != stops[:-1])
    first, last = np.r_[True, parted], np.r_[parted, True]
    return Runs(area, rows[first], starts[first], stops[last])


def _blockwise(scene: Scene, area: Window) -> Iterator[Window]:
    pixels, (height, width) = SCAN_VALUES // len(scene.bands), scene.block_shape
    height = min(height, max(pixels // width, 1))
    width = min(max(pixels // (height * width), 1) * width, scene.grid.width)
    height *= max(pixels // (height * width), 1)
    (top, bottom), (left, right) = area.toranges()
    for row in range(top // height * height, bottom, height):
        for column in range(left // width * width, right, width):
            yield Window(column, row, width, height).intersection(area)


def _joined_to_edge(runs: Runs) -> Runs:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    stride, count = runs.area.width + 2, len(runs.rows)
    starts, stops = (runs.rows.astype(int) * stride + ends for ends in (runs.starts, runs.stops))
    # The runs of the next row that each one touches, if only by a corner.
    first = np.searchsorted(stops, starts + stride)
    touching = np.searchsorted(starts, stops + stride, "right") - first
    upper = np.repeat(np.arange(count), touching)
    lower = np.arange(len(upper)) + np.repeat(first - touching.cumsum() + touching, touching)
    links = coo_array((np.ones(len(upper), bool), (upper, lower)), shape=(count, count))
    _, regions = connected_components(links, directed=False)
    # A speck on the edge is part of the picture.
    on_edge = np.bincount(regions, runs.on_edge())
    outer = (runs.rows == 0) | (runs.rows == runs.area.height - 1)
    on_edge[regions[outer & ((runs.starts == 0) | (runs.stops == runs.area.width))]] = BULK
    return runs.only(on_edge[regions] >= 3)


def _fades(scene: Scene, runs: Runs, value: int, brightest: float) -> bool:
    """Shadow and glare are rimmed with nearly the same color, while fill ends at once."""
    rows, columns = np.repeat(runs.rows, 2), np.column_stack([runs.starts - 1, runs.stops]).ravel()
    inside = np.flatnonzero((columns >= 0) & (columns < runs.area.width))
    rim = []
    for at in inside[:: len(inside) // RIM_SAMPLES + 1]:
        place = runs.area.col_off + int(columns[at]), runs.area.row_off + int(rows[at])
        tile = scene.read(Window(*place, 1, 1))
        if tile.valid is None:
            gaps = np.abs(tile.pixels.astype(float) - value)
            # One band saturates before the others, but black takes all of them.
            rim.append(gaps.min() < 0.08 * value if value else gaps.max() < 0.025 * brightest)
    return 2 * sum(rim) > len(rim)
