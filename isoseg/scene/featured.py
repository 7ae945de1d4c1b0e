"""A scene with features added as bands."""

from dataclasses import dataclass

import numpy as np
from rasterio.windows import Window

from isoseg.cluster.features import FEATURES, Patch, feature_bands
from isoseg.scene.base import Band, Scene, SceneView, Tile
from isoseg.scene.caching import BlockCache, CachedScene
from isoseg.scene.sensors import with_nir

PART_SIDE = 256  # Features take many times the memory of their pixels, so a tile is done in parts.
WORK_BYTES_PER_VALUE = 32


@dataclass(frozen=True)
class FeatureSet:
    names: tuple[str, ...] = ()
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    """The usual range of each band, for the features that need one."""

    def added_to(self, scene: Scene) -> Scene:
        return FeaturedScene(scene, self) if self.names else scene


class FeaturedScene(SceneView):
    def __init__(self, source: Scene, features: FeatureSet) -> None:
        super().__init__(source)
        self._features = features
        self._roles = with_nir([band.role for band in source.bands])
        if self._roles == [None] * 3 and features.names == ("lab",):  # A plain color picture.
            self._roles = ["red", "green", "blue"]
        added = feature_bands(features.names, [band.name for band in source.bands], self._roles)
        self.bands += tuple(Band(name) for name in added)
        self.dtype = np.result_type(source.dtype, np.float32)
        self._halo = max(FEATURES[name].halo for name in features.names)
        self.work_bytes += PART_SIDE**2 * len(source.bands) * WORK_BYTES_PER_VALUE
        self._cache = BlockCache()
        if self._halo and self.block_shape[1] < self.grid.width:  # Halos reach into other blocks.
            self.source = CachedScene(source, self._cache, rows=3)

    def limit_cache(self, allowed: int) -> int:
        taken = self.source.limit_cache(allowed)
        self._cache.allowed = allowed - taken
        return taken + self._cache.capacity

    def read(self, window: Window) -> Tile:
        wide, inner = self.grid.widen(window, self._halo)
        tile = self.source.read(wide)
        pixels = np.zeros((len(self.bands), window.height, window.width), self.dtype)
        pixels[: len(tile.pixels)] = tile.pixels[:, *inner]
        for top in range(0, window.height, PART_SIDE):
            for left in range(0, window.width, PART_SIDE):
                target = pixels[len(tile.pixels) :, top : top + PART_SIDE, left : left + PART_SIDE]
                part = Window(window.col_off + left, window.row_off + top, *target.shape[:0:-1])
                self._compute(tile, wide, part, target)
        return Tile(pixels, None if tile.valid is None else np.ascontiguousarray(tile.valid[inner]))

    def _compute(self, tile: Tile, held: Window, part: Window, target: np.ndarray) -> None:
        wide, inner = self.grid.widen(part, self._halo)
        top, left = wide.row_off - held.row_off, wide.col_off - held.col_off
        area = slice(top, top + wide.height), slice(left, left + wide.width)
        stored = tile.pixels[:, *area]
        valid = np.ones(stored.shape[1:], bool) if tile.valid is None else tile.valid[area]
        if not valid[inner].any():
            return
        with np.errstate(all="ignore"):  # Invalid pixels may hold anything.
            values = self.source.values(stored.reshape(len(stored), -1)).reshape(stored.shape)
            limits = np.array(self._features.low), np.array(self._features.high)
            patch = Patch(values, valid, wide.row_off, wide.col_off, self._roles, *limits)
            planes = (p for name in self._features.names for p in FEATURES[name].compute(patch))
            for band, plane in zip(target, planes, strict=True):
                band[:] = plane[inner]
