"""Options for reference data, and for comparing a map with it."""

from dataclasses import dataclass

from isoseg.options import parsers
from isoseg.options.base import Options, option


@dataclass(frozen=True)
class ReferenceOptions(Options):
    title = "Reference"

    field: str | None = option(
        None,
        str,
        "NAME",
        "The field that holds the class of reference points or polygons.",
        everyday=True,
    )


@dataclass(frozen=True)
class AssessOptions(ReferenceOptions):
    match: str = option(
        "auto",
        parsers.choice("auto", "name", "value", "majority", "hungarian"),
        "RULE",
        "How map classes meet reference classes: name, value, majority or hungarian (one to one)."
        " auto takes names or values where they correspond, and otherwise the majority.",
        everyday=True,
    )
