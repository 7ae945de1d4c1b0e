from typing import Any

import click

import isoseg
from isoseg.cli.building import command, output_option
from isoseg.cli.console import Console
from isoseg.options.points import PointOptions


@command(PointOptions)
@click.argument("map", metavar="MAP.tif")
@output_option("POINTS.gpkg", "The points to write: .gpkg, .fgb or .geojson.")
def points(console: Console, **options: Any) -> None:
    """Draw random check points in each class, to label in QGIS.

    Fill in their field `reference`, and give them to isoseg assess.
    """
    result = isoseg.points(**options)

    def show() -> None:
        classes = sum(size > 0 for size in result.sizes)
        click.echo(f"Wrote {result.path}, with {result.count:,} points in {classes} classes.")
        click.echo("In QGIS, type each point's true class into its field 'reference'. Then run:")
        click.echo(f"  isoseg assess {options['map']} {result.path}")

    console.result(result.summary(), show)
