from typing import Any

import click

import isoseg
from isoseg.cli.building import command, output_option
from isoseg.cli.console import Console
from isoseg.cli.tables import show_map
from isoseg.options.commands import SPLIT


@command(*SPLIT)
@click.argument("map", metavar="MAP.tif")
@output_option("OUT.tif", "The class map to write.")
def split(console: Console, **options: Any) -> None:
    """Cluster one mixed class of a map again.

    It reads the scene that the map's model names. For --classifier and --scaling, that model's
    choices replace the defaults shown below.
    """
    result = isoseg.split(**options)
    console.result(result.summary(), lambda: show_map(result))
