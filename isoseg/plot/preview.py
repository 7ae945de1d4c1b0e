"""A map and its scene at screen size: every nth pixel of every nth row."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rasterio.windows import Window

from isoseg import progress
from isoseg.classmap.areas import PixelAreas
from isoseg.classmap.reading import ClassMap
from isoseg.parallel import Workers
from isoseg.scene.base import Band
from isoseg.scene.plan import Reading

LONGEST_SIDE = 1280  # Even pure noise of this size leaves the report under 5 MB.
SAMPLE_PER_CLASS = 3000
SAMPLE_VALUES = 4_000_000
COMPOSITES = (("red", "green", "blue"), ("nir", "red", "green"), ("swir1", "nir", "red"))


class Preview:
    """The shown pixels of a map."""

    def __init__(self, class_map: ClassMap) -> None:
        self.map, self.grid = class_map, class_map.grid
        self.step = -(-max(self.grid.width, self.grid.height) // LONGEST_SIDE)
        shape = -(-self.grid.height // self.step), -(-self.grid.width // self.step)
        self.codes = np.zeros(shape, np.uint8)
        with Workers(2) as workers:
            tiles = workers.map(class_map.read, class_map.windows)
            for window, codes in zip(class_map.windows, tiles, strict=True):
                within, place = self.slices(window)
                self.codes[place] = codes[within]

    def slices(self, window: Window) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
        """The shown pixels within `window`, and their place in the preview."""
        step, spans = self.step, window.toslices()
        within = tuple(slice(-span.start % step, None, step) for span in spans)
        return within, tuple(slice(-(-s.start // step), -(-s.stop // step)) for s in spans)

    def upright(self, picture: np.ndarray) -> np.ndarray:
        """With north up, if the grid is stored from the south."""
        transform = self.grid.transform
        south_up = self.grid.crs and transform is not None and transform.e > 0
        return picture[::-1] if south_up else picture

    def ground_size(self) -> tuple[float, float] | None:
        """The width and height in meters, at the scale of the center; None if unknown."""
        import pyproj

        grid = self.grid
        if PixelAreas.of(grid) is None or grid.crs is None or grid.transform is None:
            return None
        crs = pyproj.CRS.from_wkt(grid.crs.to_wkt())
        geodetic, geod = crs.geodetic_crs, crs.get_geod()
        assert geodetic and geod
        # From the center, a hundredth of the way across and a hundredth of the way down.
        at = np.array([[0.5, 0.51, 0.5], [0.5, 0.5, 0.51]]) * [[grid.width], [grid.height]]
        places = np.reshape(grid.transform, (3, 3))[:2] @ [*at, np.ones(3)]
        angles = pyproj.Transformer.from_crs(crs, geodetic, always_xy=True).transform(*places)
        x, y = np.multiply(angles, geodetic.axis_info[0].unit_conversion_factor)
        width, height = (100 * geod.inv(x[0], y[0], x[i], y[i], radians=True)[2] for i in (1, 2))
        return (width, height) if width > 0 and height > 0 else None

    def aspect(self) -> float:
        """Width over height, as on the ground."""
        width, height = self.ground_size() or (self.grid.width, self.grid.height)
        return width / height


@dataclass(frozen=True)
class ScenePreview:
    image: np.ndarray
    """(row, column, 3) bytes; white where the map has no class."""
    shown_bands: tuple[str, ...]
    band_names: tuple[str, ...]
    samples: dict[int, np.ndarray]
    """For each class value, (pixel, band) values of pixels that the map gives that class."""


def preview_scene(pixels: Reading, preview: Preview, bands: Sequence[Band]) -> ScenePreview:
    """One pass over a scene that begins with `bands`, on the grid of the previewed map."""
    scene, shown = pixels.scene, _composite(bands)
    labels, rows_by_code = (
        preview.codes,
        dict(zip(preview.map.codes, preview.map.legend.rows, strict=True)),
    )
    chosen = _stratified(labels, len(bands))
    planes = np.zeros((len(shown), *labels.shape), np.float32)
    filled, sampled = labels > 0, np.flatnonzero(chosen)
    values = np.zeros((len(sampled), len(bands)))

    def gather(window: Window) -> None:
        tile, (within, place) = scene.read(window), preview.slices(window)
        if tile.valid is not None:
            filled[place] &= tile.valid[within]
        part = tile.pixels[:, *within]
        rows, columns = np.nonzero(chosen[place])
        flat = (rows + place[0].start) * labels.shape[1] + columns + place[1].start
        with np.errstate(all="ignore"):  # Invalid pixels may hold anything.
            planes[:, *place] = part[shown]
            found = scene.values(part[:, rows, columns])
        values[sampled.searchsorted(flat)] = found[: len(bands)].T

    done = pixels.workers.map(gather, pixels.windows)
    for _ in progress.track(done, "Reporting", len(pixels.windows)):
        pass
    classes = (labels * filled).ravel()[sampled]
    samples = {
        rows_by_code[code].value: values[classes == code] for code in np.unique(classes) if code
    }
    names = tuple(band.name for band in bands)
    return ScenePreview(_stretched(planes, filled), tuple(names[i] for i in shown), names, samples)


def _composite(bands: Sequence[Band]) -> list[int]:
    """The bands to show as red, green and blue, or the one to show as gray."""
    roles = [band.role for band in bands]
    for wanted in COMPOSITES:
        if set(wanted) <= set(roles):
            return [roles.index(role) for role in wanted]
    if len(bands) <= 3:
        return [[0], [0, 1, 1], [0, 1, 2]][len(bands) - 1]
    # Multispectral stacks mostly begin with blue, green and red. In a long one, neighbors match.
    return [2, 1, 0] if len(bands) <= 20 else [len(bands) // n for n in (2, 4, 8)]


def _stratified(labels: np.ndarray, bands: int) -> np.ndarray:
    """A random mask with about as many pixels of a small class as of a large one."""
    sizes = np.bincount(labels.ravel())
    quota = min(SAMPLE_PER_CLASS, SAMPLE_VALUES // (bands * np.count_nonzero(sizes)))
    chances = np.r_[0, quota / sizes[1:].clip(1)].astype(np.float32)
    return np.random.default_rng(0).random(labels.shape, np.float32) < chances[labels]


def _stretched(planes: np.ndarray, filled: np.ndarray) -> np.ndarray:
    image = np.full((*filled.shape, len(planes)), 255, np.uint8)
    for index, plane in enumerate(planes if filled.any() else ()):
        values = plane[filled]
        low, high = np.percentile(values[:: len(values) // 50_000 + 1], [0.5, 98])
        level = ((values - low) / (high - low or 1)).clip(0, 1)
        image[..., index][filled] = 255 * level**0.7  # Land is dark; the curve opens its shadows.
    return np.broadcast_to(image, (*filled.shape, 3))
