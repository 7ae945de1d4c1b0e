"""Fits a run into its memory budget: tile size, threads, and which tiles are kept."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

import rasterio
from rasterio.windows import Window

from isoseg.grid import Tiling
from isoseg.options.run import RunOptions
from isoseg.parallel import Workers
from isoseg.scene.base import Scene, SceneView, Tile

TILE_BYTES = 8 * 2**20  # Large enough to hide Python's overhead, and to get huge pages.
TILE_PIXELS = 2**20
GDAL_CACHE_BYTES = 16 * 2**20  # Its default, 5% of RAM, would only hold what is never read again.
TILES_PER_THREAD = 4  # One being decoded, GDAL's copies of it, and results that wait their turn.
LABEL_BYTES = 2
BLOCKS_BEYOND_BUDGET = 3  # As the manual says.
EXTRA_BYTES = 140 * 2**20  # The libraries and buffers of features, cleaning, a COG or the report.


@dataclass(frozen=True)
class Reading:
    """All that a pass over a scene needs."""

    scene: Scene
    windows: Tiling
    workers: Workers


@dataclass(frozen=True)
class Plan:
    windows: Tiling
    threads: int
    spare_bytes: int
    """What is left of the budget for keeping decoded tiles."""


def plan_reading(scene: Scene, options: RunOptions, reserved: int, extras: int) -> Plan:
    """Tiles are whole blocks of the file, so that none is decoded twice in a pass."""
    # Threads give up at most half of the budget to the extras, and kept tiles the rest.
    from_threads = min(extras * EXTRA_BYTES, options.memory // 2)
    from_kept = extras * EXTRA_BYTES - from_threads
    grid, budget = scene.grid, max(options.memory - reserved - from_threads, 0)
    budget -= scene.limit_cache(budget // 4)
    pixel_bytes = len(scene.bands) * scene.dtype.itemsize
    affordable = budget // (TILES_PER_THREAD * options.thread_count)
    pixels = min(TILE_PIXELS, min(TILE_BYTES, affordable) // pixel_bytes)

    windows = grid.block_tiling(scene.block_shape, pixels)

    each = thread_bytes(windows.rows.step * windows.columns.step, scene) + scene.work_bytes
    threads = max(min(options.thread_count, budget // each, len(windows)), 1)
    allowance = BLOCKS_BEYOND_BUDGET * math.prod(scene.block_shape) * pixel_bytes
    spare = budget - from_kept - GDAL_CACHE_BYTES - max(threads * each - allowance, 0)
    return Plan(windows, threads, max(spare, 0))


def thread_bytes(tile_pixels: int, scene: Scene | None) -> int:
    """What the tiles of one thread take: their labels, and their pixels if there is a scene."""
    pixel_bytes = len(scene.bands) * scene.dtype.itemsize if scene else 0
    return TILES_PER_THREAD * tile_pixels * (pixel_bytes + LABEL_BYTES)


def least_bytes(scene: Scene) -> int:
    """What one thread needs, however small the budget: a tile is never less than a block."""
    return thread_bytes(math.prod(scene.block_shape), scene)


@contextmanager
def reading(
    scene: Scene,
    options: RunOptions,
    *,
    keep: bool = False,
    extras: int = 0,
    reserved: int = 0,
    pool: Workers | None = None,
) -> Iterator[Reading]:
    """Set up passes over `scene`. With `keep`, later passes decode only what did not fit.

    Room is left for each of the `extras`, the steps beyond plain classifying. The passes get
    threads of their own, unless there is a `pool` to share.
    """
    plan = plan_reading(scene, options, reserved, extras)
    if pool and pool.remote:
        keep = False
    elif pool:
        pool = pool.share(plan.threads)
    with (
        rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE_BYTES),
        nullcontext(pool) if pool else Workers(plan.threads) as workers,
    ):
        yield Reading(KeptTiles(scene, plan.spare_bytes) if keep else scene, plan.windows, workers)


class KeptTiles(SceneView):
    """Keeps the tiles that it reads, until they fill `capacity` bytes."""

    def __init__(self, source: Scene, capacity: int) -> None:
        super().__init__(source)
        self._room = capacity
        self._tiles: dict[Window, Tile] = {}
        self._lock = threading.Lock()

    def read(self, window: Window) -> Tile:
        if window in self._tiles:
            return self._tiles[window]
        tile = self.source.read(window)
        with self._lock:
            if tile.nbytes <= self._room:
                self._room -= tile.nbytes
                self._tiles[window] = tile
        return tile
