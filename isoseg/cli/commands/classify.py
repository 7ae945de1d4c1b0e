from typing import Any

import click

import isoseg
from isoseg.cli.building import command, output_option
from isoseg.cli.console import Console
from isoseg.cli.tables import show_map
from isoseg.options.commands import CLASSIFY


@command(*CLASSIFY)
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@output_option("MAP.tif", "The class map to write.")
def classify(console: Console, **options: Any) -> None:
    """Make a class map of a scene.

    INPUT is a raster, a product folder, or the band files of one scene.
    """
    result = isoseg.classify(**options)
    console.result(result.summary(), lambda: show_map(result, fitted="model" not in options))
