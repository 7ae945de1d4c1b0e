"""Counts the pixels and the area of each class as a map is written."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from rasterio.windows import Window

from isoseg.classmap.areas import PixelAreas
from isoseg.classmap.legend import Legend, LegendRow, MapClass
from isoseg.grid import Grid
from isoseg.jit import kernel

Spectra = Mapping[int, tuple[tuple[float, ...], tuple[float, ...]]]
"""For each class value, the mean and the standard deviation of every band."""


class Tally:
    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._areas = PixelAreas.of(grid)
        self.pixels = np.zeros(256, np.int64)
        self._hectares = np.zeros(256)
        self._cell_areas = lru_cache(1)(self._areas_at)  # In UTM, most tiles lie in one cell.

    def _areas_at(self, rows: tuple[float, ...], columns: tuple[float, ...]) -> np.ndarray:
        if self._areas is None:
            return np.zeros((len(rows), len(columns)))
        return self._areas.at(np.array(rows)[:, None], np.array(columns))

    def add(self, window: Window, labels: np.ndarray) -> None:
        height, width = self._areas.cell_shape if self._areas else labels.shape
        rows, row_centers = _cells(window.row_off, window.height, height, self._grid.height)
        columns, centers = _cells(window.col_off, window.width, width, self._grid.width)
        cell_areas = self._cell_areas(tuple(row_centers), tuple(centers))
        counts = np.zeros((4, 256), np.int64)
        labels = np.ascontiguousarray(labels)
        _count(labels, rows, columns, cell_areas, counts, self.pixels, self._hectares)

    def legend(
        self,
        classes: Sequence[MapClass],
        bands: Sequence[str] = (),
        spectra: Spectra | None = None,
        *,
        codes: Sequence[int] | None = None,
    ) -> Legend:
        """`codes` are the labels under which the classes were counted, if not their values."""
        total = max(int(self.pixels[1:].sum()), 1)
        rows = []
        for item, code in zip(classes, codes or [item.value for item in classes], strict=True):
            pixels = int(self.pixels[code])
            area = float(self._hectares[code]) if self._areas else None
            figures = pixels, 100 * pixels / total, area
            spectrum = (spectra or {}).get(item.value, ((), ()))
            rows.append(LegendRow(item.value, item.name, item.color, *figures, *spectrum))
        return Legend(tuple(rows), tuple(bands))


def _cells(start: int, length: int, cell: int, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """The edges of the grid's cells within a window, and the centers of those cells."""
    edges = np.arange(start // cell * cell, start + length + cell, cell).clip(max=limit)
    return (edges - start).clip(0, length), (edges[:-1] + edges[1:]) / 2


@kernel
def _count(
    labels: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    cell_areas: np.ndarray,
    counts: np.ndarray,
    pixels: np.ndarray,
    hectares: np.ndarray,
) -> None:
    for i in range(len(rows) - 1):
        for j in range(len(columns) - 1):
            small = (rows[i + 1] - rows[i]) * (columns[j + 1] - columns[j]) < 1024
            for row in range(rows[i], rows[i + 1]):
                run = labels[row, columns[j] : columns[j + 1]]
                # Neighbors mostly share a class: four counters keep them from queueing for one.
                fours = 0 if small else len(run) // 4
                for at in range(fours):
                    for lane in range(4):
                        counts[lane, run[4 * at + lane]] += 1
                for value in run[4 * fours :]:
                    pixels[value] += 1
                    hectares[value] += cell_areas[i, j]
            if not small:
                for lane in range(4):
                    for value in range(256):
                        pixels[value] += counts[lane, value]
                        hectares[value] += counts[lane, value] * cell_areas[i, j]
                        counts[lane, value] = 0
