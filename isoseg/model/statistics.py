"""What classifying finds out about a scene: class spectra, and whether the model fits it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rasterio.windows import Window

from isoseg.classmap.tally import Spectra
from isoseg.errors import ModelError
from isoseg.grid import Grid
from isoseg.jit import kernel
from isoseg.model.model import Model
from isoseg.scene.base import Band, Tile

EXACT_PIXELS = 2**24
"""Spectra of a larger map come from evenly spaced rows that hold about this many pixels."""
MOST_BEYOND = 0.15
LEAST_SPREAD = 0.002


@dataclass(frozen=True)
class Statistics:
    valid: int
    beyond: int
    """Valid pixels that lie farther from their class than the model's reach."""
    origin: np.ndarray
    counts: np.ndarray
    moments: np.ndarray
    """(class value, band, 2): sums and sums of squares of stored numbers less `origin`."""

    @classmethod
    def of_tile(
        cls,
        grid: Grid,
        window: Window,
        tile: Tile,
        labels: np.ndarray,
        origin: np.ndarray,
        beyond: int,
    ) -> "Statistics":
        counts, moments = np.zeros(256, np.int64), np.zeros((256, len(origin), 2))
        step = -(-grid.width * grid.height // EXACT_PIXELS)
        _accumulate(tile.pixels, labels, -window.row_off % step, step, origin, counts, moments)
        valid = labels.size if tile.valid is None else int(np.count_nonzero(tile.valid))
        return cls(valid, beyond, origin, counts, moments)

    def __add__(self, other: "Statistics") -> "Statistics":
        sums = self.origin, self.counts + other.counts, self.moments + other.moments
        return Statistics(self.valid + other.valid, self.beyond + other.beyond, *sums)

    def _spectrum(self, values: slice, bands: Sequence[Band]) -> tuple[np.ndarray, np.ndarray]:
        mean, square = self.moments[values].sum(axis=0).T / self.counts[values].sum()
        scales, offsets = np.array([(b.scale, b.offset) for b in bands[: len(mean)]]).T
        std = np.sqrt(np.maximum(square - mean**2, 0))
        return (mean + self.origin) * scales + offsets, std * np.abs(scales)

    def spectra(self, bands: Sequence[Band]) -> Spectra:
        """In band units."""
        found = {int(v): self._spectrum(slice(v, v + 1), bands) for v in self.counts.nonzero()[0]}
        return {v: (tuple(mean.tolist()), tuple(std.tolist())) for v, (mean, std) in found.items()}

    def check_fit(self, model: Model, bands: Sequence[Band], name: str) -> None:
        """Refuse a scene that the model would mislabel."""
        ways_out = "check its units, fit one model on both scenes together, or use --force"
        if self.beyond > MOST_BEYOND * self.valid:
            raise ModelError(
                f"the model does not fit {name}: {self.beyond / self.valid:.0%} of its pixels lie "
                f"beyond the distance that held 99% of the fit; {ways_out}"
            )
        # In units that are far too small, every pixel lands on one spot, which may be in reach.
        centers = model.classifier.centers[:, : len(model.bands)]
        if self.counts.any() and centers.std(axis=0).any():
            mean, std = self._spectrum(slice(None), bands)
            ratio = np.linalg.norm(std) / np.linalg.norm(centers.std(axis=0))
            if 0 < ratio < LEAST_SPREAD and np.abs(mean).max() < 0.01 * np.abs(centers).max():
                raise ModelError(
                    f"the model does not fit {name}: its values vary {1 / ratio:,.0f} times less "
                    f"than the model's classes do; {ways_out}"
                )


@kernel
def _accumulate(
    pixels: np.ndarray,
    labels: np.ndarray,
    first_row: int,
    row_step: int,
    origin: np.ndarray,
    counts: np.ndarray,
    moments: np.ndarray,
) -> None:
    for row in range(first_row, len(labels), row_step):
        for column in range(labels.shape[1]):
            value = labels[row, column]
            if value:
                counts[value] += 1
                sums = moments[value]
                for band in range(len(origin)):
                    offset = np.float64(pixels[band, row, column]) - origin[band]
                    sums[band, 0] += offset
                    sums[band, 1] += offset * offset
