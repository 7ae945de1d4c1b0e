from typing import Any

import click

import isoseg
from isoseg.cli.building import command, output_option
from isoseg.cli.console import Console
from isoseg.cli.tables import show_map
from isoseg.options.commands import RECODE


@command(*RECODE)
@click.argument("map", metavar="MAP.tif")
@click.argument("legend", metavar="[LEGEND.csv]", required=False)
@output_option("OUT.tif", "The class map to write.")
def recode(console: Console, **options: Any) -> None:
    """Rename, recolor and merge the classes of a map.

    LEGEND.csv is the map's legend with your names, or any table with the columns value, name and,
    if wanted, color. Rows of the same name become one class; a class left out stays as it was.
    """
    result = isoseg.recode(**options)
    console.result(result.summary(), lambda: show_map(result))
