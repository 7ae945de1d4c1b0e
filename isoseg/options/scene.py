"""Options that say which pixels and bands make up a scene."""

from dataclasses import dataclass

from isoseg.options import parsers
from isoseg.options.base import Options, option


@dataclass(frozen=True)
class SceneOptions(Options):
    title = "Input"

    bands: tuple[str, ...] | None = option(
        None,
        parsers.listed(),
        "LIST",
        "Bands to use, by number or name: 1,2,3 or B04,B08.",
        everyday=True,
    )
