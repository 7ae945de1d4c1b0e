"""The pixels of one class as a scene, and the classes that a split makes of them."""

import itertools
import re
from collections.abc import Sequence

from rasterio.windows import Window

from isoseg.classmap.colors import ANY, colors_within
from isoseg.classmap.legend import MapClass
from isoseg.model.covers import cover_named
from isoseg.model.labeling import members_of
from isoseg.options.fit import MAX_CLASSES
from isoseg.post.editing import Labels
from isoseg.post.recoding import name_key
from isoseg.scene.base import Scene, SceneView, Tile


class ClassScene(SceneView):
    """Only the pixels of one class are valid."""

    def __init__(self, source: Scene, labels: Labels, value: int) -> None:
        super().__init__(source)
        self._labels, self._value = labels, value

    def read(self, window: Window) -> Tile:
        tile = self.source.read(window)
        return Tile(tile.pixels, members_of(self._value, self._labels(window), tile))


def new_classes(
    value: int, suggested: Sequence[str], existing: Sequence[MapClass]
) -> list[MapClass]:
    """The suggested parts of class `value`, with values, names and colors that no other has."""
    used = {item.value for item in existing}
    later = itertools.chain(range(max(used) + 1, MAX_CLASSES + 1), range(1, max(used)))
    values = itertools.chain([value], (number for number in later if number not in used))
    others = [item for item in existing if item.value != value]
    families = [cover.tones if cover else ANY for cover in map(cover_named, suggested)]
    colors = colors_within(families, beside=[item.color for item in others])
    parts: list[MapClass] = []
    for number, name, color in zip(values, suggested, colors, strict=False):
        parts.append(MapClass(number, _free_name(name, number, others + parts), color))
    return parts


def _free_name(suggestion: str, value: int, others: list[MapClass]) -> str:
    stem, taken = re.sub(r" \d+$", "", suggestion), {name_key(item.name) for item in others}
    kin = {re.sub(r" \d+$", "", name) for name in taken}
    if stem != "Class" and stem == suggestion and name_key(stem) not in kin:
        return stem
    first = value if stem == "Class" else 1 + (name_key(stem) in taken)
    names = (f"{stem} {number}" for number in itertools.count(first))
    return next(name for name in names if name_key(name) not in taken)
