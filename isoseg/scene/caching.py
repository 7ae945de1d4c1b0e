"""Keeps decoded blocks that straddle tiles, for files that are slow to decode.

Sentinel-2's 10 m and 20 m blocks line up only every 5,120 pixels, and a tile of that size would
take half a gigabyte. GDAL's own cache is no help, as each thread has its own dataset.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable

import numpy as np
from rasterio.windows import Window, intersection

from isoseg.grid import within
from isoseg.scene.base import Scene, SceneView, Tile, all_of

DEFAULT_BYTES = 128 * 2**20


class BlockCache:
    """Shared by a scene's files. It drops the block that was used longest ago."""

    def __init__(self, wanted: int = 0, allowed: int = DEFAULT_BYTES) -> None:
        self.wanted, self.allowed = wanted, allowed
        self._blocks: OrderedDict[Hashable, Tile] = OrderedDict()
        self._decoding: dict[Hashable, threading.Lock] = {}
        self._lock, self._held = threading.Lock(), 0

    @property
    def capacity(self) -> int:
        return min(self.wanted, self.allowed)

    def get(self, key: Hashable, decode: Callable[[], Tile]) -> Tile:
        with self._decoding.setdefault(key, threading.Lock()):
            with self._lock:
                if key in self._blocks:
                    self._blocks.move_to_end(key)
                    return self._blocks[key]
            block = decode()
            with self._lock:
                self._blocks[key] = block
                self._held += block.nbytes
                while self._held > self.capacity:
                    self._held -= self._blocks.popitem(last=False)[1].nbytes
            return block

    def clear(self) -> None:
        with self._lock:
            self._blocks.clear()
            self._held = 0

    def __reduce__(self) -> tuple[type, tuple[int, int]]:
        return BlockCache, (self.wanted, self.allowed)


class CachedScene(SceneView):
    def __init__(self, source: Scene, cache: BlockCache, rows: int) -> None:
        """`rows` is how many rows of blocks a row of tiles touches."""
        super().__init__(source)
        self._cache = cache
        height, width = self.block_shape
        pixel_bytes = len(self.bands) * self.dtype.itemsize + 1
        cache.wanted += rows * height * (self.grid.width + 2 * width) * pixel_bytes

    def read(self, window: Window) -> Tile:
        pixels = np.empty((len(self.bands), window.height, window.width), self.dtype)
        valid = np.ones(pixels.shape[1:], bool)
        (height, width), (rows, columns) = self.block_shape, window.toranges()
        for top in range(rows[0] // height * height, rows[1], height):
            for left in range(columns[0] // width * width, columns[1], width):
                block = Window(left, top, width, height).crop(self.grid.height, self.grid.width)
                tile, shared = self._block(block), intersection(block, window)
                source, target = within(shared, block), within(shared, window)
                pixels[:, *target] = tile.pixels[:, *source]
                if tile.valid is not None:
                    valid[target] = tile.valid[source]
        return Tile(pixels, all_of([valid]))

    def _block(self, block: Window) -> Tile:
        return self._cache.get((id(self), block), lambda: self.source.read(block))

    def close(self) -> None:
        self._cache.clear()
        super().close()
