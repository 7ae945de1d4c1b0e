"""Results as a person reads them in a terminal."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from isoseg.classmap.legend import Legend
    from isoseg.model.model import FitRecord
    from isoseg.workflows.mapping import MapResult


def show_legend(legend: "Legend") -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    figures = (Column(title, justify="right") for title in ("Pixels", "Percent", "Area (ha)"))
    table = Table(Column("Value", justify="right"), "", "Name", *figures, box=None)
    for row in legend.rows:
        area = "" if row.area_ha is None else f"{row.area_ha:,.2f}"
        swatch = Text("  ", style=f"on {row.color}")
        table.add_row(
            str(row.value), swatch, Text(row.name), f"{row.pixels:,}", f"{row.percent:.2f}", area
        )
    Console().print(table)


def show_fit(fit: "FitRecord") -> None:
    iterations = f"{len(fit.history)} iteration{'s' * (len(fit.history) > 1)}"
    click.echo(f"Fitted on {fit.sample_size:,} pixels in {iterations}; stopped: {fit.stop_reason}.")


def show_map(result: "MapResult", *, fitted: bool = False) -> None:
    show_legend(result.legend)
    if fitted and result.model:
        show_fit(result.model.fit)
    click.echo(f"Wrote {result.path}, with its legend and styles beside it.")
    if result.report:
        click.echo(f"Wrote {result.picture} and {result.report}.")
