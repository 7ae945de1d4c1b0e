from typing import Any

import click

import isoseg
from isoseg.cli.building import command, output_option
from isoseg.cli.console import Console
from isoseg.cli.tables import show_map
from isoseg.options.commands import CLEAN


@command(*CLEAN)
@click.argument("map", metavar="MAP.tif")
@output_option("OUT.tif", "The class map to write.")
def clean(console: Console, **options: Any) -> None:
    """Remove speckle from a class map.

    MAP.tif is a map from isoseg, or a class raster from another program.
    """
    result = isoseg.clean(**options)
    console.result(result.summary(), lambda: show_map(result))
