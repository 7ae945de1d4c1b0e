"""Fill that a file does not declare."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from rasterio.windows import Window

from isoseg import progress
from isoseg.grid import within
from isoseg.scene.base import Scene, SceneView, Tile, all_of
from isoseg.scene.fringe import CODED_BLOCK, Fringe, Smeared, staggered
from isoseg.scene.probing import FILL_VALUES
from isoseg.scene.raster import HUGE

BULK = 8  # Pixels in a row.
COLLAR_SHARE = 0.05  # Of the edge.
WHITE_SHARE = 0.25  # Of the edge, for white that holds no corner and so is likely a cloud.
IMAGE_SHARE = 0.75  # Of the bands of a stack, whose others may be heights or indices.
TOGETHER = 0.8  # Of the pixels that are fill in any band of an image, those that are in all.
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


@dataclass(frozen=True)
class Fill:
    value: int
    bands: tuple[int, ...]

    def holds(self, pixels: np.ndarray) -> np.ndarray:
        """No measurement looks like the negative values, so one band is enough for them."""
        found = pixels[self.bands[0]] == self.value
        combine = np.logical_or if self.value < 0 else np.logical_and
        for band in self.bands[1:] if self.value < 0 or found.any() else ():
            combine(found, pixels[band] == self.value, out=found)
        return found

    def described(self, count: int) -> str:
        every = "every band" if len(self.bands) == count else f"{len(self.bands)} of {count} bands"
        return f"{self.value} in {'any band' if self.value < 0 else every}"


class FilledScene(SceneView):
    """Leaves out `fill`, everywhere or only in a `collar`, and its `fringe`."""

    def __init__(
        self, source: Scene, fill: Fill, collar: Runs | None = None, fringe: Fringe | None = None
    ) -> None:
        super().__init__(source)
        self.fill, self.collar, self.fringe = fill, collar, fringe

    def read(self, window: Window) -> Tile:
        tile = self.source.read(window)
        missing = self.fill.holds(tile.pixels)
        if self.collar and missing.any():
            missing = self.collar.covers(window)
        if self.fringe:
            suspect = self.fringe.resembles(tile.pixels) & tile.mask & ~missing
            if suspect.any():
                wide, inner = self.grid.widen(window, self.fringe.reach)
                missing |= suspect & self.fringe.around(self._covers(wide))[inner]
        return Tile(tile.pixels, all_of([tile.valid, ~missing])) if missing.any() else tile

    def _covers(self, window: Window) -> np.ndarray:
        if self.collar:
            return self.collar.covers(window)
        found = np.empty((window.height, window.width), bool)
        for part in _blockwise(self.source, window):
            found[within(part, window)] = self.fill.holds(self.source.read(part).pixels)
        return found


def without_fill(
    scene: Scene,
    area: Window,
    patches: dict[Window, Tile],
    values: Sequence[int] = FILL_VALUES,
    lossy: bool = False,
) -> tuple[Scene, list[str]]:
    """`scene` less any fill that `patches` of its `area` show, and a description of each kind."""
    source, found, count = scene, [], len(scene.bands)
    for value in values:
        fill = Fill(value, _bands_with(value, patches, area) or tuple(range(count)))
        held = {w: fill.holds(tile.pixels) & tile.mask for w, tile in patches.items()}
        if not any(_in_bulk(mask, window, area, value) for window, mask in held.items()):
            continue
        brightest = _brightest(patches, fill)
        # A single band that marks its gaps, such as rainfall, means its zeros.
        if count == 1 and value >= 0 and not all(t.mask.all() for t in patches.values()):
            continue
        if not _may_be_real(value, len(fill.bands), brightest):
            seen = zip(patches.values(), held.values(), strict=True)
            scene = FilledScene(scene, fill, None, None if value else staggered(seen, fill.bands))
            found.append(fill.described(count))
        elif collar := _collar(source, area, fill, brightest, lossy):
            scene = FilledScene(scene, fill, collar, Smeared(CODED_BLOCK, value) if lossy else None)
            found.append(f"{fill.described(count)}, from the edge inward")
    return scene, found


def _bands_with(value: int, patches: dict[Window, Tile], area: Window) -> tuple[int, ...]:
    """The bands to go by, if the patches single some out."""
    tiles = list(patches.values())
    if value < 0:  # A dead band is a constant, and hides nothing.
        dead = [(tile.pixels == value).all(axis=(1, 2), where=tile.mask) for tile in tiles]
        return tuple(np.flatnonzero(~np.all(dead, axis=0)).tolist())
    # Heights stacked on an image go on under its collar, which holds a corner.
    for window, tile in patches.items():
        rows, columns = np.equal(window.toranges(), area.toranges())
        for row, column in np.argwhere(np.outer(rows, columns)):
            bands = np.flatnonzero(tile.pixels[:, -row, -column] == value)
            if IMAGE_SHARE * len(tile.pixels) <= len(bands) < len(tile.pixels):
                counts = np.concatenate([(t.pixels[bands] == value).sum(0)[t.mask] for t in tiles])
                if (counts == len(bands)).sum() > TOGETHER * (counts > 0).sum():
                    return tuple(bands.tolist())
    return ()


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


def _brightest(patches: dict[Window, Tile], fill: Fill) -> float:
    bands = list(fill.bands)
    shown = (t.pixels[bands].max(axis=0)[t.mask & ~fill.holds(t.pixels)] for t in patches.values())
    return max(float(values.max(initial=0)) for values in shown)


def _may_be_real(value: int, bands: int, brightest: float) -> bool:
    """Whether pixels of this value could also be black, saturated, or just a measurement."""
    if value < 0:
        return False
    eight_bit = brightest <= 255
    return bands == 1 or value == 65535 or (eight_bit and (value == 255 or bands <= 4))


def _collar(scene: Scene, area: Window, fill: Fill, brightest: float, lossy: bool) -> Runs | None:
    """The pixels of `fill` that are joined to the edge, unless they look like part of the picture.

    This is the one case that takes a pass over the scene.
    """
    runs = _joined_to_edge(_scan(scene, area, fill))
    share, corners = runs.on_edge().sum() / (2 * (area.width + area.height)), runs.corners()
    if share < (WHITE_SHARE if fill.value and not corners else COLLAR_SHARE):
        return None
    return runs if corners >= 3 or not _fades(scene, runs, fill, brightest, lossy) else None


def _scan(scene: Scene, area: Window, fill: Fill) -> Runs:
    found = []
    windows = list(_blockwise(scene, area))
    for window in progress.track(windows, "Tracing the collar", len(windows)):
        held = fill.holds(scene.read(window).pixels)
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


def _fades(scene: Scene, runs: Runs, fill: Fill, brightest: float, lossy: bool) -> bool:
    """Shadow and glare are rimmed with nearly the same color, while fill ends at once."""
    rows, columns = np.repeat(runs.rows, 2), np.column_stack([runs.starts - 1, runs.stops]).ravel()
    inside = np.flatnonzero((columns >= 0) & (columns < runs.area.width))
    rim, value = [], fill.value
    for at in inside[:: len(inside) // RIM_SAMPLES + 1]:
        place = runs.area.col_off + int(columns[at]), runs.area.row_off + int(rows[at])
        line = Window(*place, 1, 1)
        if lossy:  # Its rim is always smeared, so look for a step in the block beyond.
            left = place[0] - (1 if at % 2 else CODED_BLOCK)
            line = Window(left, place[1], CODED_BLOCK + 2, 1).intersection(runs.area)
        tile = scene.read(line)
        if tile.valid is not None:
            continue
        gaps = np.abs(tile.pixels[list(fill.bands), 0].astype(float) - value)
        # One band saturates before the others, but black takes all of them.
        gap = gaps.min(axis=0) if value else gaps.max(axis=0)
        faint = gap.max() < (0.08 * value if value else 0.025 * brightest)
        rim.append(faint or (lossy and 2 * np.abs(np.diff(gap)).max() < gap.max()))
    return 2 * sum(rim) > len(rim)
