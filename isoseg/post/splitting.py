"""The pixels of one class as a scene, and the classes that a split makes of them."""

import itertools
import re
from collections.abc import Sequence

import numpy as np
from rasterio.windows import Window

from isoseg.classmap.colors import oklab
from isoseg.classmap.legend import MapClass
from isoseg.model.labeling import members_of
from isoseg.options.fit import MAX_CLASSES
from isoseg.post.editing import Labels
from isoseg.post.recoding import name_key
from isoseg.scene.base import Scene, SceneView, Tile

CLEARANCE = 0.08  # In Oklab: plainly another color.


class ClassScene(SceneView):
    """Only the pixels of one class are valid."""

    def __init__(self, source: Scene, labels: Labels, value: int) -> None:
        super().__init__(source)
        self._labels, self._value = labels, value

    def read(self, window: Window) -> Tile:
        tile = self.source.read(window)
        return Tile(tile.pixels, members_of(self._value, self._labels(window), tile))


def new_classes(
    value: int, suggested: Sequence[MapClass], existing: Sequence[MapClass]
) -> list[MapClass]:
    """The suggested parts of class `value`, with values, names and colors that no other has."""
    used = {item.value for item in existing}
    later = itertools.chain(range(max(used) + 1, MAX_CLASSES + 1), range(1, max(used)))
    values = itertools.chain([value], (number for number in later if number not in used))
    parts: list[MapClass] = []
    for number, item in zip(values, suggested, strict=False):
        others = [old for old in existing if old.value != number] + parts
        name = _free_name(item.name, number, others)
        parts.append(MapClass(number, name, _clear_color(item, others)))
    return parts


def _free_name(suggestion: str, value: int, others: list[MapClass]) -> str:
    stem, taken = re.sub(r" \d+$", "", suggestion), {name_key(item.name) for item in others}
    kin = {re.sub(r" \d+$", "", name) for name in taken}
    if stem != "Class" and stem == suggestion and name_key(stem) not in kin:
        return stem
    first = value if stem == "Class" else 1 + (name_key(stem) in taken)
    names = (f"{stem} {number}" for number in itertools.count(first))
    return next(name for name in names if name_key(name) not in taken)


def _clear_color(wanted: MapClass, others: list[MapClass]) -> str:
    """The color nearest to the wanted one that stands clear of the others, as far as any can."""
    grid = np.array(list(itertools.product(range(15, 246, 23), repeat=3)))
    rgb = np.vstack([wanted.rgb, grid])
    lab, taken = oklab(rgb), oklab(np.array([item.rgb for item in others]).reshape(-1, 3))
    clearance = np.linalg.norm(lab[:, None] - taken, axis=2).min(axis=1, initial=CLEARANCE)
    best = np.lexsort((np.linalg.norm(lab - lab[0], axis=1), -clearance))[0]
    return "#" + bytes(rgb[best].astype(np.uint8)).hex()
