"""Well-known land covers, and the colors that a reader of maps expects of them."""

import re
from dataclasses import dataclass

from isoseg.classmap.colors import ANY, Tones, colors_of


@dataclass(frozen=True)
class Cover:
    name: str
    tones: Tones
    words: str
    """What else people call it, in the singular."""


WATER = Cover(
    "Water",
    Tones((0.44, 0.80), (0.08, 0.15), (235, 256)),
    "water waterbody lake river sea ocean bay pond reservoir lagoon",
)
WETLAND = Cover(
    "Wetland or shallows",
    Tones((0.52, 0.88), (0.045, 0.11), (180, 215)),
    "wetland shallows marsh saltmarsh swamp bog fen mangrove",
)
DENSE = Cover(
    "Dense vegetation",
    Tones((0.34, 0.70), (0.07, 0.17), (132, 162)),
    "vegetation forest rainforest wood woodland tree",
)
SPARSE = Cover(
    "Sparse vegetation",
    Tones((0.62, 0.93), (0.06, 0.15), (114, 135)),
    "grass grassland pasture meadow herbaceous shrub shrubland scrub savanna rangeland",
)
BARE = Cover(
    "Bare or built",
    Tones((0.52, 0.93), (0.04, 0.125), (35, 90)),
    "bare barren soil sand beach dune desert rock sediment",
)
CLOUD = Cover("Cloud or snow", Tones((0.76, 0.95), (0, 0.05), (270, 330)), "cloud snow ice glacier")
SHADOW = Cover("Shadow", Tones((0.22, 0.48), (0, 0.05), (270, 330)), "shadow")
# No spectrum tells these two, so only people give their names.
CROPS = Cover(
    "Cropland",
    Tones((0.76, 0.92), (0.11, 0.16), (85, 102)),
    "crop cropland agriculture agricultural farmland arable cultivated",
)
BUILT = Cover(
    "Built-up",
    Tones((0.48, 0.72), (0.14, 0.20), (8, 28)),
    "built builtup urban developed settlement village town city building residential impervious",
)
COVERS = WATER, WETLAND, DENSE, SPARSE, BARE, CLOUD, SHADOW, CROPS, BUILT

ABSENT = {"no", "non", "not", "cleared", "clearing", "burned", "burnt", "loss"}
_BY_NAME = {cover.name.casefold(): cover for cover in COVERS}
_BY_WORD = {
    word + ending: cover
    for cover in COVERS
    for word in cover.words.split()
    for ending in ("", "s", "es")
}


def cover_named(name: str) -> Cover | None:
    """The last cover in a name counts: a forest lake is a lake."""
    words = re.findall(r"[^\W\d_]+", name.casefold())
    if ABSENT.intersection(words):
        return None
    mentioned = (_BY_WORD[word] for word in reversed(words) if word in _BY_WORD)
    return _BY_NAME.get(" ".join(words)) or next(mentioned, None)


def is_suggested(color: str) -> bool:
    """Whether isoseg may have picked it. Any other is a person's choice, or another program's."""
    return any(color in colors_of(tones) for tones in (ANY, *(cover.tones for cover in COVERS)))
