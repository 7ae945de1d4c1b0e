"""What every source of pixels looks like."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from rasterio.windows import Window

from isoseg.grid import Grid


@dataclass(frozen=True)
class Band:
    name: str
    role: str | None = None
    """blue, green, red, nir, swir1, swir2 and so on, where known."""
    scale: float = 1.0
    offset: float = 0.0
    """The band's value is the stored number times `scale`, plus `offset`."""


@dataclass(frozen=True)
class Tile:
    pixels: np.ndarray
    """(band, row, column), C-contiguous, as stored: before scale and offset."""
    valid: np.ndarray | None
    """(row, column), true where the pixel counts in every band; None if all do."""

    @property
    def nbytes(self) -> int:
        return self.pixels.nbytes + (0 if self.valid is None else self.valid.nbytes)

    @property
    def flat(self) -> np.ndarray:
        """(band, pixel)."""
        return self.pixels.reshape(len(self.pixels), -1)

    @property
    def mask(self) -> np.ndarray:
        """`valid`, as an array even where all pixels count."""
        return np.ones(self.pixels.shape[1:], bool) if self.valid is None else self.valid


def all_of(masks: Iterable[np.ndarray | None]) -> np.ndarray | None:
    """Where every mask is true, in the form of `Tile.valid`."""
    given = [mask for mask in masks if mask is not None]
    valid = functools.reduce(np.logical_and, given) if given else None
    return None if valid is None or valid.all() else np.ascontiguousarray(valid)


class Scene(ABC):
    """Named bands on one grid. It is described without being read, and can be pickled."""

    name: str
    """How messages refer to it."""
    grid: Grid
    bands: tuple[Band, ...]
    dtype: np.dtype
    block_shape: tuple[int, int]
    """The rows and columns that are decoded together."""
    files: tuple[str, ...]
    """Every file that it reads."""
    work_bytes = 0
    """What a read needs beyond copies of its tile."""

    @abstractmethod
    def read(self, window: Window) -> Tile:
        """Safe to call from several threads."""

    @abstractmethod
    def close(self) -> None:
        """Release open files. A later read opens them again."""

    def limit_cache(self, allowed: int) -> int:
        """Keep at most `allowed` bytes of decoded blocks; returns how many it will keep."""
        return 0

    def values(self, stored: np.ndarray) -> np.ndarray:
        """(band, pixel) stored numbers in band units."""
        scales, offsets = np.array([(band.scale, band.offset) for band in self.bands]).T
        values = stored * scales[:, None]
        values += offsets[:, None]
        return values

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class SceneView(Scene):
    """A scene that changes how another one is read."""

    def __init__(self, source: Scene) -> None:
        self.source = source
        self.name, self.grid, self.bands = source.name, source.grid, source.bands
        self.dtype, self.block_shape, self.files = source.dtype, source.block_shape, source.files
        self.work_bytes = source.work_bytes

    def close(self) -> None:
        self.source.close()

    def limit_cache(self, allowed: int) -> int:
        return self.source.limit_cache(allowed)
