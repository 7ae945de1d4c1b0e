from typing import Any

import click

import isoseg
from isoseg.cli.building import command, output_option
from isoseg.cli.console import Console
from isoseg.cli.tables import show_fit
from isoseg.options.commands import FIT


@command(*FIT)
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@output_option("MODEL.json", "The model to write.")
def fit(console: Console, output: str, **options: Any) -> None:
    """Fit a model, for classify --model.

    INPUT is a raster, a product folder, or the band files of one scene.
    """
    model = isoseg.fit(output=output, **options)

    def show() -> None:
        show_fit(model.fit)
        click.echo(f"Wrote {output}, with {len(model.classes)} classes.")

    classes = [vars(item) for item in model.classes]
    console.result({"model": output, "classes": classes, **model.fit.summary()}, show)
