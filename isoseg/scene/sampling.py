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
BYTES_PER_VALUE = 24  # Candidates as stored, then the copies that the fit makes.


def sample_size(bands: int, wanted: int | None) -> int:
    return wanted or min(max(4_000_000 // bands, 10_000), 100_000)


def sample_bytes(scene: Scene, size: int, memory: int, pixels: int = 0) -> int:
    """The memory to reserve for a sample; one that would not fit is refused.

    `pixels` is how many there are to draw from, if not those of `scene`.
    """
    count = min(size, pixels or scene.grid.width * scene.grid.height)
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

    def kept(self) -> Candidates:
        """The sample, in random order."""
        kept = self._reduce()
        order = np.argsort(kept.keys)
        return Candidates(kept.keys[order], kept.pixels.take(order, axis=1))


def draw_sample(reading: Reading, size: int, seed: int) -> np.ndarray:
    """(band, pixel) in band units: `size` pixels, or every valid one if there are fewer."""
    sample = scene_candidates(reading, size, (seed, 0)).pixels
    if not sample.size:
        raise no_valid_pixel(reading.scene)
    return sample


def scene_candidates(
    reading: Reading, size: int, seed: tuple[int, int], limit: int = HIGHEST_KEY
) -> Candidates:
    """A scene's `size` smallest keys within `limit`, with their pixels in band units."""
    reservoir = Reservoir(size)

    def jobs() -> Iterator[tuple[Window, int]]:
        return ((window, min(limit, reservoir.limit)) for window in reading.windows)

    found = reading.workers.map(partial(tile_candidates, reading.scene, size, seed), jobs())
    for candidates in progress.track(found, "Sampling", len(reading.windows)):
        reservoir.add(candidates)
    kept = reservoir.kept()
    return Candidates(kept.keys, reading.scene.values(kept.pixels))


def no_valid_pixel(scene: Scene) -> InputError:
    return InputError(
        f"{scene.name} has no pixel that is clear and valid in every chosen band; `isoseg info` "
        "shows what is left out, and --keep-clouds or --nodata none keeps more"
    )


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

    valid = window.width * window.height if tile.valid is None else np.count_nonzero(tile.valid)
    # A lower limit that still lets `size` pixels of this tile through loses nothing.
    enough = HIGHEST_KEY * (size + 100) * 11 // (10 * max(int(valid), 1))
    for tried in (min(limit, enough), limit):
        at = _keys_within(row_keys, column_keys, tried, tile.valid)
        if tried == limit or len(at) >= size:
            break

    row, column = np.divmod(at, window.width)
    keys = (row_keys[row] + column_keys[column]).astype(np.uint64) << 32
    keys |= (rows[row] ^ columns[column]) & HIGHEST_KEY
    return Candidates(keys, tile.flat.take(at, axis=1)).smallest(size)


def _keys_within(
    row_keys: np.ndarray, column_keys: np.ndarray, limit: int, valid: np.ndarray | None
) -> np.ndarray:
    """The flat indexes of the valid pixels whose key is at most `limit`."""
    width = len(column_keys)
    if valid is not None and np.count_nonzero(valid) < valid.size * limit / HIGHEST_KEY:
        at = np.flatnonzero(valid)
        return at[row_keys[at // width] + column_keys[at % width] <= limit]

    # In each row they are a run of the columns in key order, which may wrap around the end.
    order = np.argsort(column_keys)
    ordered = column_keys[order].astype(np.int64)
    twice, lowest = np.concatenate([ordered, ordered + 2**32]), (-row_keys).astype(np.int64)
    first = np.searchsorted(twice, lowest)
    counts = np.searchsorted(twice, lowest + limit, "right") - first
    places = np.arange(counts.sum()) + np.repeat(first - counts.cumsum() + counts, counts)
    at = np.repeat(np.arange(len(row_keys)) * width, counts) + order.take(places, mode="wrap")
    return at if valid is None else at[valid.ravel()[at]]


def _random_numbers(seed: tuple[int, ...], start: int, count: int) -> np.ndarray:
    return np.random.PCG64(seed).advance(start).random_raw(count)
