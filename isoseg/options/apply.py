"""Options for applying a model to a scene."""

from dataclasses import dataclass
from typing import Any

from isoseg.options import parsers
from isoseg.options.base import Options, option, switch


@dataclass(frozen=True)
class ApplyOptions(Options):
    title = "Classifying"

    model: Any = option(
        None,
        lambda model: model,
        "FILE",
        "Apply a saved model instead of fitting one.",
        everyday=True,
    )
    force: bool = switch("Apply --model even to a scene that it does not fit.")
    confidence: str | None = option(
        None,
        parsers.path,
        "FILE",
        "Also write a raster of how clearly each pixel belongs to its class, from 0 to 100.",
    )
