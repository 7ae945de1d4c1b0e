"""The pixels beside fill that are partly fill themselves."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from isoseg.scene.base import Tile
from isoseg.scene.masks import widened

STAGGER = 32  # Pixels by which one band of a scanner may end before another.
CODED_BLOCK = 16  # JPEG smears an edge over a block of this side,
RINGING = 32  # and by about this much.
STAGGERED_SHARE = 0.25  # A band with more zeros means them.


@dataclass(frozen=True)
class Fringe:
    """Within `reach` pixels of fill, what looks like it."""

    reach: int

    def resembles(self, pixels: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def around(self, fill: np.ndarray) -> np.ndarray:
        return widened(fill, [self.reach] * (self.reach + 1))


@dataclass(frozen=True)
class Staggered(Fringe):
    """Some bands have ended, and others go on."""

    bands: tuple[int, ...]

    def resembles(self, pixels: np.ndarray) -> np.ndarray:
        found = np.zeros(pixels.shape[1:], bool)
        for band in self.bands:
            found |= pixels[band] == 0
        return found


@dataclass(frozen=True)
class Smeared(Fringe):
    """Lossy compression has left it nearly, but not quite, `value`."""

    value: int

    def resembles(self, pixels: np.ndarray) -> np.ndarray:
        low, high = pixels.min(axis=0), pixels.max(axis=0)
        return (low >= self.value - RINGING) & (high <= self.value + RINGING)


def staggered(patches: Iterable[tuple[Tile, np.ndarray]], bands: Sequence[int]) -> Staggered:
    """Of those `bands` that have no zeros of their own. Each patch comes with its fill."""
    shown = [(t.pixels, t.mask & ~fill, Fringe(STAGGER).around(fill)) for t, fill in patches]

    def only_ends_early(band: int) -> bool:
        if any((pixels[band][valid & ~near] == 0).any() for pixels, valid, near in shown):
            return False
        values = np.concatenate([pixels[band][valid] for pixels, valid, _ in shown])
        if not (zeros := int((values == 0).sum())):
            return True
        # A measurement that reaches zero comes close to it as well.
        faint = (np.abs(values) <= 0.1 * np.median(np.abs(values))).sum() - zeros
        return bool(4 * faint < zeros < STAGGERED_SHARE * len(values))

    return Staggered(STAGGER, tuple(filter(only_ends_early, bands)))
