"""Extra bands computed from a pixel's values and its neighbors."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from isoseg.errors import UsageError
from isoseg.jit import kernel

TEXTURE_RADIUS = 3
GABOR_RADIUS = 7
SMOOTH_RADIUS = 2
SMOOTH_CONTRAST = 0.15  # Of a band's range: neighbors that differ by more count for little.


@dataclass(frozen=True)
class Patch:
    """Part of a scene, in band units."""

    values: np.ndarray
    valid: np.ndarray
    top: int
    left: int
    roles: Sequence[str | None]
    low: np.ndarray
    high: np.ndarray
    """The usual range of each band over the whole scene, so that tiles agree."""

    def band(self, role: str) -> np.ndarray:
        return self.values[self.roles.index(role)]

    def stretched(self) -> np.ndarray:
        """Every band from about 0 to 1, and 0 where invalid."""
        span = np.where(self.high > self.low, self.high - self.low, 1)[:, None, None]
        scaled = np.where(self.valid, (self.values - self.low[:, None, None]) / span, 0)
        return scaled.clip(-1e3, 1e3).astype(np.float32)

    def gray(self, radius: int) -> np.ndarray:
        """Brightness. Gaps take the mean of their surroundings, so that their rim is no texture."""
        gray = functools.reduce(np.add, self.stretched()) / len(self.values)
        return gray if self.valid.all() else np.where(self.valid, gray, self.mean(gray, radius))

    def mean(self, image: np.ndarray, radius: int) -> np.ndarray:
        """Of the valid pixels in a square around each pixel."""
        counts = _box_sum(self.valid, radius).clip(min=1)
        return _box_sum(np.where(self.valid, image, 0), radius) / counts


def _box_sum(image: np.ndarray, radius: int) -> np.ndarray:
    from scipy.ndimage import correlate1d

    # Not uniform_filter, whose running sum rounds differently depending on where a tile starts.
    ones = np.ones(2 * radius + 1)
    down = correlate1d(image.astype(np.float32), ones, 0, mode="constant")
    return correlate1d(down, ones, 1, mode="constant")


def _lab(patch: Patch) -> Sequence[np.ndarray]:
    from skimage.color import rgb2lab

    at = [patch.roles.index(role) for role in ("red", "green", "blue")]
    rgb = np.nan_to_num(patch.values[at] / (patch.high[at].max() or 1)).clip(0, 1)
    return list(rgb2lab(rgb, channel_axis=0))


def _xy(patch: Patch) -> Sequence[np.ndarray]:
    places = np.indices(patch.valid.shape)
    return places[1] + patch.left, places[0] + patch.top


def _lbp(patch: Patch) -> Sequence[np.ndarray]:
    from skimage.feature import local_binary_pattern

    # Four neighbors need no interpolation, whose rounding would depend on the tile.
    levels = np.pad((patch.gray(1) * 64).round().astype(np.int32), 1, "edge")
    codes = local_binary_pattern(levels, 4, 1, "uniform")[1:-1, 1:-1]
    # A code is a category, so the features are how often two of them occur nearby.
    return patch.mean(codes == 4, TEXTURE_RADIUS), patch.mean(codes == 0, TEXTURE_RADIUS)


def _gabor(patch: Patch) -> Sequence[np.ndarray]:
    from scipy.ndimage import convolve1d
    from skimage.filters import gabor_kernel

    gray, energy = patch.gray(GABOR_RADIUS), np.zeros(patch.valid.shape, np.float32)
    for angle in np.arange(4) * np.pi / 4:
        # With a round envelope the kernel is the product of a column and a row.
        weights = gabor_kernel(0.25, theta=angle)
        middle = len(weights) // 2
        down = convolve1d(gray, weights[:, middle] / weights[middle, middle], 0)
        response = convolve1d(down, weights[middle], 1)
        energy += response.real**2 + response.imag**2
    return (np.sqrt(energy),)


def _normalized_difference(first: str, second: str) -> Callable[[Patch], Sequence[np.ndarray]]:
    def compute(patch: Patch) -> Sequence[np.ndarray]:
        a, b = patch.band(first), patch.band(second)
        return (np.nan_to_num((a - b) / (np.abs(a) + np.abs(b))),)

    return compute


def _smooth(patch: Patch) -> Sequence[np.ndarray]:
    rim = (SMOOTH_RADIUS, SMOOTH_RADIUS)
    image = np.pad(patch.stretched(), ((0, 0), rim, rim))
    smoothed = np.zeros(patch.values.shape, np.float32)
    work = np.empty((2, patch.valid.shape[1]), np.float32)
    _smooth_rows(image, np.pad(patch.valid, SMOOTH_RADIUS).astype(np.float32), smoothed, *work)
    return list(smoothed * (patch.high - patch.low)[:, None, None] + patch.low[:, None, None])


@kernel
def _smooth_rows(
    image: np.ndarray, valid: np.ndarray, out: np.ndarray, weights: np.ndarray, totals: np.ndarray
) -> None:
    """A mean in which a neighbor's weight falls with its spectral distance."""
    one, sharpness = np.float32(1), np.float32(1 / (SMOOTH_CONTRAST**2 * len(image)))
    width, side = len(weights), 2 * SMOOTH_RADIUS + 1
    for row in range(out.shape[1]):
        for i in range(width):
            totals[i] = 1e-20
        for neighbor in range(side * side):
            y, x = row + neighbor // side, neighbor % side
            for i in range(width):
                weights[i] = one
            for band in range(len(image)):
                own, other = image[band, row + SMOOTH_RADIUS, SMOOTH_RADIUS:], image[band, y, x:]
                for i in range(width):
                    weights[i] += sharpness * (other[i] - own[i]) * (other[i] - own[i])
            counts = valid[y, x:]
            for i in range(width):
                weights[i] = counts[i] / (weights[i] * weights[i])
                totals[i] += weights[i]
            for band in range(len(image)):
                target, other = out[band, row], image[band, y, x:]
                for i in range(width):
                    target[i] += weights[i] * other[i]
        for band in range(len(image)):
            target = out[band, row]
            for i in range(width):
                target[i] /= totals[i]


@dataclass(frozen=True)
class Feature:
    compute: Callable[[Patch], Sequence[np.ndarray]]
    outputs: tuple[str, ...] | None
    """The names of its bands; None for one for each band of the scene."""
    halo: int = 0
    """How far from a pixel its neighbors matter."""
    roles: tuple[str, ...] = ()
    needs_range: bool = True


FEATURES = {
    "lab": Feature(_lab, ("L", "a", "b"), roles=("red", "green", "blue")),
    "xy": Feature(_xy, ("x", "y"), needs_range=False),
    "lbp": Feature(_lbp, ("lbp flat", "lbp peaks"), halo=TEXTURE_RADIUS + 2),
    "gabor": Feature(_gabor, ("gabor",), halo=2 * GABOR_RADIUS),
    "ndvi": Feature(_normalized_difference("nir", "red"), ("ndvi",), 0, ("nir", "red"), False),
    "ndwi": Feature(_normalized_difference("green", "nir"), ("ndwi",), 0, ("green", "nir"), False),
    "smooth": Feature(_smooth, None, halo=SMOOTH_RADIUS),
}


def feature_bands(
    features: Sequence[str], bands: Sequence[str], roles: Sequence[str | None]
) -> list[str]:
    """The names of the bands that these features add."""
    names: list[str] = []
    for name in features:
        if missing := [role for role in FEATURES[name].roles if role not in roles]:
            raise UsageError(
                f"--features {name} needs the {' and '.join(missing)} band; if the scene has it, "
                "say which it is with --band-names or --sensor"
            )
        names += FEATURES[name].outputs or [f"{name} {band}" for band in bands]
    return names
