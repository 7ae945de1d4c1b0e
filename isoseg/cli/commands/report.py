from typing import Any

import click

import isoseg
from isoseg.cli.building import command
from isoseg.cli.console import Console
from isoseg.options.report import REPORT


@command(*REPORT)
@click.argument("map", metavar="MAP.tif")
def report(console: Console, **options: Any) -> None:
    """Make a picture and a report of a class map.

    MAP.png has the map with its legend and scale bar. MAP.report.html opens in a browser, offline:
    compare the map with the image, and name its classes for `isoseg recode`.
    """
    result = isoseg.report(**options)
    console.result(
        result.summary(), lambda: click.echo(f"Wrote {result.picture} and {result.report}.")
    )
