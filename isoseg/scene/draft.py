"""What the steps of assembling a scene share."""

import numpy as np
from rasterio.crs import CRS

from isoseg.grid import Grid
from isoseg.options.scene import SceneOptions
from isoseg.scene import geometry
from isoseg.scene.base import Scene
from isoseg.scene.caching import BlockCache, CachedScene
from isoseg.scene.catalog import Catalog
from isoseg.scene.raster import Raster
from isoseg.scene.selections import Selection


class Draft:
    def __init__(self, name: str, catalog: Catalog, options: SceneOptions) -> None:
        self.name, self.catalog, self.options = name, catalog, options
        self.cache = BlockCache()
        self.masks: list[str] = []
        """What is left out, and why."""
        self.notes: list[str] = []
        """What the user should know without asking."""
        self._polygons: dict[Selection, tuple[np.ndarray, CRS | None]] = {}

    def cached(self, scene: Scene, raster: Raster, grid: Grid, halo: bool = False) -> Scene:
        """`scene`, keeping its blocks if they are costly and tiles of `grid` would cut them."""
        offset = geometry.shift(raster.grid, grid)
        lined_up = offset and not np.mod(offset, scene.block_shape).any() and not halo
        if lined_up or not raster.slow_to_decode:
            return scene
        return CachedScene(scene, self.cache, 3 if halo else 2)

    def shapes(self, selection: Selection, grid: Grid) -> np.ndarray:
        if selection not in self._polygons or self._polygons[selection][1] != grid.crs:
            self._polygons[selection] = selection.polygons(grid, self.notes.append), grid.crs
        return self._polygons[selection][0]


def polygon_extent(polygons: np.ndarray, grid: Grid) -> Grid:
    import shapely

    return geometry.box(shapely.total_bounds(polygons), grid.crs)
