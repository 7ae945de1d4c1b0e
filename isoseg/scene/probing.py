"""Looks at a few patches of a plain file, to tell what its tags do not.

The patches depend on the size of the area alone, never on blocks or overviews, so the same values
lead to the same decisions in any file.
"""

import math
from collections.abc import Sequence

import numpy as np
from rasterio.windows import Window

from isoseg.parallel import Workers
from isoseg.scene.raster import HUGE, Raster

WHOLE_VALUES = 2**22  # A smaller area is looked at in full.
PATCH_SIDE = 128
DENSITIES = (3, 7, 15)  # Patches along a side. More are tried only while all of them are blank.
LARGEST_PAIRED_BLOCK = 128 * 2**20  # Two larger ones at once could break the memory limit.
FILL_VALUES = (0, 255, 65535, -9999, -32768)
MOST_CODES = 12  # As many as Sentinel-2's SCL has.
HIGHEST_CODE = 31
FEWEST_LEVELS = 48  # Of a continuous band.
LEVELS_SAMPLE = 20_000


class Probe:
    def __init__(self, raster: Raster, area: Window) -> None:
        self.raster, self.area = raster, area
        self.windows: list[Window] = []
        self._patches: dict[int, list[np.ndarray]] = {}

    def patches(self, indexes: Sequence[int]) -> list[list[np.ndarray]]:
        """For each of the bands, its pixels in each of `windows`."""
        if missing := [index for index in indexes if index not in self._patches]:
            for density in DENSITIES[-1 if self.windows else 0 :]:
                windows = self.windows or self._spread(density)
                found = self._read(missing, windows)
                if len(found) == 1 or any(_varies(patch) for patch in found):
                    break
            self.windows = windows
            for place, index in enumerate(missing):
                self._patches[index] = [patch[place] for patch in found]
        return [self._patches[index] for index in indexes]

    def _read(self, indexes: Sequence[int], windows: list[Window]) -> list[np.ndarray]:
        raster = self.raster

        def read(window: Window) -> np.ndarray:
            with raster.handles.borrow() as dataset:
                return raster.pixels(dataset, indexes, window)

        # A patch costs a whole block, which for JPEG 2000 or many bands is much of a short run.
        block_bytes = math.prod(raster.block_shapes[0]) * raster.count * raster.dtype([1]).itemsize
        if not (raster.slow_to_decode and len(windows) > 1 and block_bytes <= LARGEST_PAIRED_BLOCK):
            return list(map(read, windows))
        with Workers(2) as workers:
            return list(workers.map(read, windows))

    def _spread(self, density: int) -> list[Window]:
        """Corners first of all: whatever surrounds a convex footprint holds one of them."""
        left, top, width, height = self.area.flatten()
        if width * height * self.raster.count <= WHOLE_VALUES:
            return [self.area]
        side = min(max(math.isqrt(WHOLE_VALUES // self.raster.count) // density, 8), PATCH_SIDE)

        def starts(size: int) -> list[int]:
            last = max(size - side, 0)
            inner = (last * step // (density - 1) // side * side for step in range(density - 1))
            return sorted({*inner, last})

        return [
            Window(left + column, top + row, min(side, width), min(side, height))
            for row in starts(height)
            for column in starts(width)
        ]

    def values(self, index: int) -> np.ndarray:
        return np.concatenate([patch.ravel() for patch in self.patches([index])[0]])

    def is_alpha(self, index: int) -> bool:
        """Of a band tagged as alpha. A true one is mostly opaque wherever it is not empty."""
        if self.raster.count < 4:
            return True
        values = self.values(index)
        shown = values[values != 0]
        return not shown.size or np.mean(shown == shown.max()) >= 0.5 or len(np.unique(shown)) < 5

    def levels(self, index: int) -> np.ndarray:
        """The distinct values of a band, less those that may be fill."""
        values = self.values(index)
        levels = np.unique(values[:: values.size // LEVELS_SAMPLE + 1]).astype(float)
        if len(levels) < FEWEST_LEVELS + len(FILL_VALUES) + 2:
            levels = np.unique(values).astype(float)
        blank = [*FILL_VALUES, self.raster.nodata[index - 1] or 0]
        return levels[~np.isin(levels, blank) & (np.abs(levels) < HUGE)]

    def is_continuous(self, index: int) -> bool:
        return len(self.levels(index)) >= FEWEST_LEVELS

    def holds_codes(self, index: int) -> bool:
        """Codes are small or far apart. A measurement with little range is neither, or is noisy."""
        levels = self.levels(index)
        if len(levels) > MOST_CODES or (levels % 1).any():
            return False
        if not len(levels):
            return True
        if np.ptp(levels) >= 2 * len(levels) and len(levels) <= MOST_CODES // 2:
            return True
        patches = self.patches([index])[0]
        steps = np.concatenate([(patch[:, 1:] != patch[:, :-1]).ravel() for patch in patches])
        patchy = len(levels) <= MOST_CODES // 2 or 2 * steps.sum() < steps.size
        return patchy and (levels.max() <= HIGHEST_CODE or np.ptp(levels) >= 2 * len(levels))

    def commonest(self, index: int) -> list[int]:
        """The codes of a band, the most common one first."""
        values = self.values(index)
        codes, counts = np.unique(values[np.abs(values.astype(float)) < HUGE], return_counts=True)
        return [int(code) for code in codes[np.argsort(-counts, kind="stable")]]


def _varies(patch: np.ndarray) -> bool:
    return bool((np.fmin.reduce(patch, axis=(1, 2)) < np.fmax.reduce(patch, axis=(1, 2))).any())
