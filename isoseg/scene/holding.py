"""Keeps small scenes in memory, so that a batch decodes them once for all its passes."""

import threading

import numpy as np
from rasterio.windows import Window

from isoseg.errors import InputError
from isoseg.scene.base import Scene, SceneView, Tile, all_of

LARGEST_BYTES = 32 * 2**20  # A larger scene is read faster in tiles, on several threads.


class HeldScene(SceneView):
    def __init__(self, source: Scene) -> None:
        super().__init__(source)
        self.whole = source.read(Window(0, 0, source.grid.width, source.grid.height))

    def read(self, window: Window) -> Tile:
        part, valid = window.toslices(), self.whole.valid
        pixels = np.ascontiguousarray(self.whole.pixels[:, *part])
        return Tile(pixels, None if valid is None else all_of([valid[part]]))


class Shelf:
    def __init__(self, capacity: int) -> None:
        self.used, self._capacity = 0, capacity
        self._lock = threading.Lock()

    def held(self, scene: Scene) -> Scene:
        """The scene in memory, or as it is if there is no room."""
        size = scene.grid.width * scene.grid.height * (len(scene.bands) * scene.dtype.itemsize + 1)
        with self._lock:
            if size > min(LARGEST_BYTES, self._capacity - self.used):
                return scene
            self.used += size
        try:
            return HeldScene(scene)
        except InputError:  # It must fail at the same step with or without room.
            return scene
