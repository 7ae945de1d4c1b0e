"""Names and colors for the classes of a fit."""

from collections.abc import Sequence

import numpy as np

from isoseg.classmap.colors import distinct_colors
from isoseg.classmap.legend import MapClass
from isoseg.scene.base import Band


def suggest_classes(bands: Sequence[Band], centers: np.ndarray) -> tuple[MapClass, ...]:
    """A class, numbered from 1, for each row of (class, band) values."""
    colors = distinct_colors(len(centers))
    return tuple(MapClass(value, f"Class {value}", color) for value, color in enumerate(colors, 1))
