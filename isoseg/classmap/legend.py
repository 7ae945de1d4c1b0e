"""The classes of a map, and their table as a CSV file."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


@dataclass(frozen=True)
class MapClass:
    value: int
    name: str
    color: str
    """As #rrggbb."""

    @property
    def rgb(self) -> tuple[int, ...]:
        return tuple(bytes.fromhex(self.color[1:]))


@dataclass(frozen=True)
class LegendRow(MapClass):
    pixels: int
    percent: float
    area_ha: float | None
    mean: tuple[float, ...] = ()
    std: tuple[float, ...] = ()
    """One of each for every band of the legend; none for a class without pixels."""


@dataclass(frozen=True)
class Legend:
    rows: tuple[LegendRow, ...]
    bands: tuple[str, ...] = ()

    @property
    def columns(self) -> list[str]:
        spectra = [f"{band}_{kind}" for band in self.bands for kind in ("mean", "std")]
        return ["value", "name", "color", "pixels", "percent", "area_ha", *spectra]

    def table(self) -> list[list[Any]]:
        """A list of cells for each class, with None for what is not known."""
        table = []
        for row in self.rows:
            spectra = [figure for pair in zip(row.mean, row.std, strict=True) for figure in pair]
            figures = [row.percent, row.area_ha, *(spectra or [None] * 2 * len(self.bands))]
            # Ten digits hide the rounding noise of sums taken in another order.
            rounded = [None if figure is None else float(f"{figure:.10g}") for figure in figures]
            table.append([row.value, row.name, row.color, row.pixels, *rounded])
        return table

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, cells, strict=True)) for cells in self.table()]


def write_csv(path: Path, rows: list[list[Any]]) -> None:
    """Write a table in which no text is a formula to a spreadsheet."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows([_as_text(cell) for cell in row] for row in rows)
    text = buffer.getvalue()
    # Excel needs the byte order mark to show accents; other readers do better without one.
    path.write_text(text, "utf-8" if text.isascii() else "utf-8-sig", newline="")


def without_guard(cell: str) -> str:
    """The text of a cell as it was before `write_csv` made it safe."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS) else cell


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
