"""Colors that are easy to tell apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

AMPLE = 0.25  # In Oklab. Colors that are farther apart than this are no easier to tell apart.

_RGB_TO_LMS = np.array(
    [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]]
)
_LMS_TO_OKLAB = np.array(
    [[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]
)


def oklab(rgb: np.ndarray) -> np.ndarray:
    """(color, 3) values of 0 to 255, in a space where distance is visible difference."""
    return np.cbrt((rgb / 255) ** 2.2 @ _RGB_TO_LMS.T) @ _LMS_TO_OKLAB.T


@dataclass(frozen=True)
class Tones:
    """A family of colors, as ranges in Oklab. Hues are in degrees."""

    lightness: tuple[float, float]
    chroma: tuple[float, float]
    hue: tuple[float, float]


ANY = Tones((0.36, 0.90), (0.05, 0.17), (0, 350))


def distinct_colors(count: int) -> list[str]:
    """From dark to bright; each is chosen as far as possible from those chosen before."""
    return colors_within([ANY] * count)


def colors_within(families: Sequence[Tones], beside: Sequence[str] = ()) -> list[str]:
    """A color of each family, far from each other and from those `beside` them.

    Those of one family go from dark to bright.
    """
    places = {tones: [i for i, t in enumerate(families) if t == tones] for tones in families}
    colors = [""] * len(families)
    taken = oklab(np.reshape([list(bytes.fromhex(color[1:])) for color in beside], (-1, 3)))
    # The colors that may be anything come last, and fill the gaps.
    for tones in sorted(places, key=lambda tones: tones == ANY):
        rgb = _members(tones)
        lab = oklab(rgb)
        chosen = _far_apart(lab, taken, len(places[tones]))
        taken = np.vstack([taken, lab[chosen]])
        for place, index in zip(
            places[tones], sorted(chosen, key=lambda i: lab[i, 0]), strict=True
        ):
            colors[place] = _hex(rgb[index])
    return colors


@cache
def colors_of(tones: Tones) -> frozenset[str]:
    """All that `colors_within` can give for this family."""
    return frozenset(map(_hex, _members(tones)))


def _hex(rgb: np.ndarray) -> str:
    return "#" + bytes(rgb).hex()


def _members(tones: Tones) -> np.ndarray:
    """The family's colors that a screen can show, evenly spread."""
    ranges = (
        np.linspace(*tones.lightness, 12),
        np.linspace(*tones.chroma, 6),
        np.linspace(*tones.hue, 36),
    )
    lightness, chroma, hue = np.reshape(np.meshgrid(*ranges), (3, -1))
    lab = [lightness, chroma * np.cos(np.radians(hue)), chroma * np.sin(np.radians(hue))]
    linear = np.linalg.solve(_RGB_TO_LMS, np.linalg.solve(_LMS_TO_OKLAB, lab) ** 3).T
    shown = linear[((linear >= 0) & (linear <= 1)).all(axis=1)]
    return np.rint(255 * shown ** (1 / 2.2)).astype(np.uint8)


def _far_apart(lab: np.ndarray, taken: np.ndarray, count: int) -> list[int]:
    """Each is the farthest from all before it. A few come from the middle of their family."""

    def distances(color: np.ndarray) -> np.ndarray:
        return np.linalg.norm(lab - color, axis=1)

    clearance = np.full(len(lab), AMPLE)
    for color in taken:
        clearance = np.minimum(clearance, distances(color))
    oddness, chosen = 1e-3 * distances(lab.mean(axis=0)), []
    for _ in range(count):
        chosen.append(int((clearance - oddness).argmax()))
        clearance = np.minimum(clearance, distances(lab[chosen[-1]]))
    return chosen
