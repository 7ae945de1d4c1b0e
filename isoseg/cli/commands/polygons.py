from typing import Any

import click

import isoseg
from isoseg.cli.building import command, output_option
from isoseg.cli.console import Console
from isoseg.cli.tables import show_legend
from isoseg.options.output import OutputOptions


@command(OutputOptions)
@click.argument("map", metavar="MAP.tif")
@output_option("OUT.gpkg", "The polygons to write: .gpkg, .fgb or .geojson.")
def polygons(console: Console, **options: Any) -> None:
    """Turn a class map into polygons, with names and areas.

    Each patch becomes a polygon, so remove speckle first, with isoseg clean --min-area.
    """
    result = isoseg.polygons(**options)

    def show() -> None:
        show_legend(result.legend)
        click.echo(f"Wrote {result.path}, with {result.count:,} polygon{'s' * (result.count > 1)}.")

    console.result(result.summary(), show)
