"""A uniform random sample of a scene's valid pixels, in one pass.

Every pixel has a key: the sum, modulo 2^32, of a random number for its row and one for its
column. The sample is the valid pixels with the smallest keys, so it depends on the seed alone and
not on tiles, threads or memory.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from rasterio.windows import Window

from isoseg import progress
from isoseg.errors import InputError, UsageError
from isoseg.scene.base import Scene
from isoseg.scene.plan import Reading

HIGHEST_KEY = 2**32 - 1
KEYS_AT_ONCE = 2**16  # Stays in the processor's cache.
BYTES_PER_VALUE = 24  # Candidates as stored, then the copies that the fit makes.


def sample_size(bands: int, wanted: int | None) -> int:
    return wanted or min(max(4_000_000 // bands, 10_000), 100_000)


def sample_bytes(scene: Scene, size: int, memory: int) -> int:
    """The memory to reserve for a sample; one that would not fit is refused."""
    count = min(size, scene.grid.width * scene.grid.height)
    needed = count * (len(scene.bands) + 2) * BYTES_PER_VALUE
    if needed > memory:
        raise UsageError(
            f"a sample of {count:,} pixels needs {-(-needed // 2**20):,}M, more than --memory; "
            "lower --sample-size or raise --memory"
        )
    return needed


@dataclass(frozen=True)
class Candidates:
    """Pixels that may end up in the sample."""

    keys: np.ndarray
    """The pixel's key in the high half; the low half, random too, breaks ties."""
    pixels: np.ndarray

    def smallest(self, size: int) -> "Candidates":
        if len(self.keys) <= size:
            return self
        kept = np.argpartition(self.keys, size - 1)[:size]
        return Candidates(self.keys[kept], self.pixels.take(kept, axis=1))


class Reservoir:
    """Collects candidates, and keeps the `size` smallest."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.limit = HIGHEST_KEY
        """No pixel with a higher key can enter the sample any more."""
        self._parts: list[Candidates] = []
        self._count = 0

    def add(self, candidates: Candidates) -> None:
        self._parts.append(candidates)
        self._count += len(candidates.keys)
        if self._count > 1.5 * self.size:
            self.limit = int(self._reduce().keys.max()) >> 32

    def _reduce(self) -> Candidates:
        keys = np.concatenate([part.keys for part in self._parts])
        pixels = np.concatenate([part.pixels for part in self._parts], axis=1)
        self._parts = [Candidates(keys, pixels).smallest(self.size)]
        self._count = len(self._parts[0].keys)
        return self._parts[0]

    def sample(self) -> np.ndarray:
        """(band, pixel), in random order."""
        kept = self._reduce()
        return kept.pixels.take(np.argsort(kept.keys), axis=1)


def draw_sample(reading: Reading, size: int, seed: int) -> np.ndarray:
    """(band, pixel) in band units: `size` pixels, or every valid one if there are fewer."""
    reservoir = Reservoir(size)

    def jobs() -> Iterator[tuple[Window, int]]:
        return ((window, reservoir.limit) for window in reading.windows)

    found = reading.workers.map(partial(tile_candidates, reading.scene, size, (seed, 0)), jobs())
    for candidates in progress.track(found, "Sampling", len(reading.windows)):
        reservoir.add(candidates)
    sample = reservoir.sample()
    if not sample.size:
        raise no_valid_pixel(reading.scene)
    return reading.scene.values(sample)


def no_valid_pixel(scene: Scene) -> InputError:
    return InputError(f"{scene.name} has no pixel that is valid in every chosen band")


def tile_candidates(
    scene: Scene, size: int, seed: tuple[int, int], job: tuple[Window, int]
) -> Candidates:
    """The valid pixels of a window whose keys are within a limit.

    `seed` is the user's seed and the scene's place in its batch.
    """
    window, limit = job
    tile = scene.read(window)
    rows = _random_numbers((*seed, 0), window.row_off, window.height)
    columns = _random_numbers((*seed, 1), window.col_off, window.width)
    row_keys, column_keys = (rows >> 32).astype(np.uint32), (columns >> 32).astype(np.uint32)

    found = []
    step = max(KEYS_AT_ONCE // window.width, 1)
    for top in range(0, window.height, step):
        chosen = row_keys[top : top + step, None] + column_keys <= limit
        if tile.valid is not None:
            chosen &= tile.valid[top : top + step]
        found.append(np.flatnonzero(chosen) + top * window.width)
    at = np.concatenate(found)

    row, column = np.divmod(at, window.width)
    keys = (row_keys[row] + column_keys[column]).astype(np.uint64) << 32
    keys |= (rows[row] ^ columns[column]) & HIGHEST_KEY
    return Candidates(keys, tile.flat.take(at, axis=1)).smallest(size)


def _random_numbers(seed: tuple[int, ...], start: int, count: int) -> np.ndarray:
    return np.random.PCG64(seed).advance(start).random_raw(count)
