"""Options for drawing check points."""

from dataclasses import dataclass

from isoseg.options import parsers
from isoseg.options.base import option
from isoseg.options.output import OutputOptions

PER_CLASS = 50
MAX_POINTS = 1_000_000


@dataclass(frozen=True)
class PointOptions(OutputOptions):
    per_class: int | None = option(
        None,
        parsers.integer(2, MAX_POINTS),
        "N",
        f"Points in each class.  [default: {PER_CLASS}]",
        everyday=True,
    )
    count: int | None = option(
        None,
        parsers.integer(2, MAX_POINTS),
        "N",
        "Points in all: half shared equally among the classes, and half by area.",
        short="-n",
        everyday=True,
    )
    seed: int = option(
        0, parsers.integer(0), "N", "Another seed draws other points.", everyday=True
    )
