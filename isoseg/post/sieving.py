"""Gives small patches to a neighbor, with GDAL's sieve."""

from typing import Any

import numpy as np
import rasterio
from rasterio.windows import Window

from isoseg.errors import UsageError
from isoseg.grid import Grid
from isoseg.options.run import RunOptions
from isoseg.scene.plan import GDAL_CACHE_BYTES

BYTES_PER_PATCH = 32
PROBED_STRIPS = 6
PROBED_ROWS = 32
MEGABYTE = 2**20


def sieve_file(
    path: str, size: int, connectivity: int, valid: int, options: RunOptions
) -> np.ndarray:
    """Sieve a file of byte labels, of which `valid` are not 0."""
    from rasterio.features import sieve

    with rasterio.open(path) as dataset:
        grid, band = Grid.of(dataset), rasterio.band(dataset, 1)
        pixels = grid.width * grid.height
        check_room(grid, options, _patch_estimate(dataset))
        # GDAL reads line by line, so a whole row of blocks must stay in its cache.
        cache = max(GDAL_CACHE_BYTES, 2 * grid.width * dataset.block_shapes[0][0])
        with rasterio.Env(GDAL_CACHEMAX=cache):
            mask = band if valid < pixels else None
            sieved = sieve(band, min(size, pixels), mask=mask, connectivity=connectivity)
    if np.count_nonzero(sieved) != valid:  # rasterio does not pass on GDAL's failure.
        raise MemoryError
    return sieved.reshape(grid.height, grid.width)


def sieve_bytes(grid: Grid, patches: int) -> int:
    """GDAL holds the result beside its tables of patches, and later beside a copy."""
    pixels = grid.width * grid.height
    return pixels + max(pixels, BYTES_PER_PATCH * patches)


def check_room(grid: Grid, options: RunOptions, patches: int = 0) -> None:
    """A patch may span the map, so the sieve cannot work in tiles."""
    import psutil

    needed, given = sieve_bytes(grid, patches), "memory" in options.changed()
    if needed > (options.memory if given else psutil.virtual_memory().available):
        amount = f"{'about' if patches else 'at least'} {-(-needed // MEGABYTE):,}M"
        limit = "--memory; raise that" if given else "is free; free some"
        other = "use --majority too, which leaves fewer patches" if patches else "crop the map"
        raise UsageError(
            f"--min-area takes the map as a whole, which needs {amount}, more than {limit}, "
            f"or {other}"
        )


def _patch_estimate(dataset: Any) -> int:
    """GDAL starts a patch at each pixel unlike those above it and to its left."""
    rows = min(PROBED_ROWS, dataset.height)
    tops = np.linspace(0, dataset.height - rows, PROBED_STRIPS + 2)[1:-1].astype(int)
    starts = 0
    for top in tops:
        strip = dataset.read(1, window=Window(0, top, dataset.width, rows))
        inner = strip[1:, 1:]
        starts += int(np.sum((inner != strip[:-1, 1:]) & (inner != strip[1:, :-1])))
    return int(starts * dataset.height / (PROBED_STRIPS * max(rows - 1, 1)))
