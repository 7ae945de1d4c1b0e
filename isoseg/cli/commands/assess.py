from typing import Any

import click

import isoseg
from isoseg.cli.assessment import show_assessment
from isoseg.cli.building import command
from isoseg.cli.console import Console
from isoseg.options.reference import AssessOptions


@command(AssessOptions)
@click.argument("map", metavar="MAP.tif")
@click.argument("reference", metavar="REFERENCE")
def assess(console: Console, **options: Any) -> None:
    """Measure a map's accuracy against reference data.

    REFERENCE is a class raster, points or polygons, in any CRS. Labeled check points from
    isoseg points also give error-adjusted areas, with 95% intervals.
    """
    result = isoseg.assess(**options)
    console.result(result.summary(), lambda: show_assessment(result))
