"""Names and colors for the classes of a fit. docs/names.md gives the rules in words."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from isoseg.classmap.colors import ANY, colors_within
from isoseg.classmap.legend import MapClass
from isoseg.model.covers import BARE, CLOUD, DENSE, SHADOW, SPARSE, WATER, WETLAND, Cover
from isoseg.model.reflectance import surface_reflectance
from isoseg.scene.base import Band

DARK = 0.10  # In the infrared, dry ground in sunlight is brighter than this.


def suggest_classes(
    bands: Sequence[Band], centers: np.ndarray, whole: np.ndarray | None = None
) -> tuple[MapClass, ...]:
    """A class, numbered from 1, for each row of (class, band) values.

    Centers of only a part of a scene show neither its units nor its haze and clouds, so they need
    those of the `whole`.
    """
    every = centers if whole is None else np.vstack([whole, centers])
    spectra = surface_reflectance(bands, every, len(centers if whole is None else whole))
    covers = _covers(spectra, len(every))[-len(centers) :]
    colors = colors_within([cover.tones if cover else ANY for cover in covers])
    totals, seen = Counter(covers), Counter[Cover | None]()
    classes = []
    for value, (cover, color) in enumerate(zip(covers, colors, strict=True), 1):
        seen[cover] += 1
        number = f" {seen[cover]}" if totals[cover] > 1 else ""
        classes.append(MapClass(value, cover.name + number if cover else f"Class {value}", color))
    return tuple(classes)


def _covers(spectra: np.ndarray | None, count: int) -> list[Cover | None]:
    if spectra is None:
        return [None] * count
    covers = [_cover(*spectrum, cloudy=False) for spectrum in spectra]
    return [_cover(*spectrum, cloudy=True) for spectrum in spectra] if CLOUD in covers else covers


def _cover(
    blue: float, green: float, red: float, nir: float, swir1: float, *, cloudy: bool
) -> Cover | None:
    """From surface reflectance. A missing blue or swir1 is NaN, which fails every comparison."""
    ndvi = (nir - red) / (nir + red)
    shortest = green if np.isnan(blue) else blue
    # Cloud and snow are white. Sand and concrete are bright too, but brighter in red than in blue.
    # Once a scene has shown a cloud, less proof will do for its thin edges and its shadow.
    white = shortest > (0.8 if cloudy else 0.9) * red
    if white and (shortest > 0.3 or (shortest > 0.15 and nir > red)):
        return CLOUD
    if cloudy and shortest > 0.3:  # Red saturates first.
        return CLOUD
    if nir < 0.03:  # Leaves give back more, even in shadow, where only the sky lights them.
        return WATER
    if cloudy and ndvi > 0.3 and nir < (1.2 if ndvi > 0.65 else 1.6) * DARK and not swir1 > 0.12:
        return SHADOW

    # Water absorbs infrared. Stems or mud above it give some back.
    if swir1 < 0.02 and nir < DARK and ndvi < 0.4:
        return WATER
    if nir < green and nir < 1.5 * DARK and not swir1 > 0.8 * green:
        return WATER
    if nir < 1.2 * DARK and not swir1 > DARK and ndvi < 0.65:
        return WETLAND
    if swir1 < min(green, 2 * DARK) and ndvi < 0.4:  # Surf, or sand under water.
        return WETLAND

    if shortest > max(0.9 * red, 0.1):  # Haze or a gray roof.
        return None
    if ndvi > 0.65:
        return DENSE
    # Soil and stubble reach the NDVI of leafless woods, but lack the shade that keeps woods dark.
    soil = red > max(green, 0.085)
    return SPARSE if ndvi > (0.45 if soil else 0.3) else BARE
