from typing import TYPE_CHECKING, Any

import click

import isoseg
from isoseg.cli.building import command, output_option
from isoseg.cli.console import Console
from isoseg.cli.tables import show_legend
from isoseg.options.commands import BATCH

if TYPE_CHECKING:
    from isoseg.workflows.batch import BatchResult


@command(*BATCH)
@click.argument("scenes", metavar="SCENE...", nargs=-1, required=True)
@output_option("FOLDER", "The folder for the maps.")
def batch(console: Console, **options: Any) -> int:
    """Map many scenes with one set of classes.

    Each SCENE is a raster or a product, or a glob of them. Run the same command again to finish
    a batch that was interrupted.
    """
    result = isoseg.batch(**options)
    console.result(result.summary(), lambda: _show(result))
    return 1 if result.failed else 0


def _show(result: "BatchResult") -> None:
    if legend := result.legend:
        show_legend(legend)
    kept = sum(item.kept for item in result.maps.values())
    counts = {
        "written": len(result.maps) - kept,
        "already done": kept,
        "failed": len(result.failed),
    }
    tally = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    click.echo(f"Maps in {result.folder}: {tally}.")
    click.echo(f"Areas by scene and class: {result.areas}")
    if result.mosaic:
        click.echo(f"Mosaic: {result.mosaic}")
