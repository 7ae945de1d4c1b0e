"""What a few patches tell of a scene: its units, and whether it is one that was seen before."""

import hashlib
from dataclasses import dataclass

import numpy as np
from rasterio.windows import Window

from isoseg.scene.base import Scene

DENSITIES = (2, 7)  # Patches along a side. More are read only if the first hold too little.
PATCH_SIDE = 64
FEWEST_PIXELS = 100
# Snow is some 70 times as bright as clear water, so only a larger ratio proves other units.
MOST_RATIO = 100
MOST_RATIO_ACROSS_STORAGE = 30


@dataclass(frozen=True)
class Glance:
    fingerprint: str
    """Of the scene's size, place and patches; it survives moving and copying the files."""
    level: float
    """How large its values get, in band units; 0 if no patch is valid."""
    storage: str
    """The kind of number that its files hold."""

    def has_other_units(self, other: "Glance") -> bool:
        low, high = sorted((self, other), key=lambda glance: glance.level)
        if not low.level:
            return False
        if low.storage == high.storage:
            return high.level > MOST_RATIO * low.level
        beyond_bytes = low.storage == "bytes" and high.level > 2 * 255
        return beyond_bytes or high.level > MOST_RATIO_ACROSS_STORAGE * low.level


def glance_at(scene: Scene) -> Glance:
    grid = scene.grid
    for density in DENSITIES:
        tiles = [
            scene.read(Window(left, top, min(PATCH_SIDE, grid.width), min(PATCH_SIDE, grid.height)))
            for top in _starts(grid.height, density)
            for left in _starts(grid.width, density)
        ]
        values = scene.values(np.hstack([tile.pixels[:, tile.mask] for tile in tiles]))
        if values.shape[1] >= FEWEST_PIXELS:
            break
    place = grid.width, grid.height, grid.transform and grid.transform[:6]
    fingerprint = hashlib.sha256(repr(place).encode() + values.tobytes()).hexdigest()[:12]
    scaled = any(band.scale != 1 for band in scene.bands)
    whole = "bytes" if scene.dtype.itemsize == 1 else "integers"
    storage = "real" if scaled or scene.dtype.kind == "f" else whole
    return Glance(fingerprint, level_of(values), storage)


def level_of(values: np.ndarray) -> float:
    """The magnitude of (band, pixel) values, unmoved by a few stray ones."""
    return float(np.percentile(np.abs(values).max(axis=0), 95)) if values.size else 0.0


def _starts(length: int, density: int) -> list[int]:
    centers = (length * (2 * step + 1) // (2 * density) for step in range(density))
    last = max(length - PATCH_SIDE, 0)
    return sorted({min(center // PATCH_SIDE * PATCH_SIDE, last) for center in centers})
