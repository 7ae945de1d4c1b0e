"""From an area that the user gives to a number of pixels."""

import logging

import numpy as np

from isoseg.classmap.areas import PixelAreas
from isoseg.errors import UsageError
from isoseg.grid import Grid
from isoseg.options.editing import Area

log = logging.getLogger("isoseg")
NOMINAL_TOLERANCE = 0.01
UNEVEN = 1.1


def in_pixels(area: Area, grid: Grid, option: str, *, warn: bool = False) -> float:
    """How many pixels of the size of the map's middle one make up the area."""
    if area.square_meters is None:
        return area.amount
    areas = PixelAreas.of(grid)
    places = np.array([0.5, 0, 1])
    found = 10_000 * areas.at(places[:, None] * grid.height, places * grid.width) if areas else None
    if found is None or not found[0, 0]:
        raise UsageError(
            f"{option} {area}: the size of a pixel on the ground is not known; give whole pixels"
        )
    middle, least, most = found[0, 0], found[found > 0].min(), found.max()
    if warn and most > UNEVEN * least:
        log.warning(
            f"Pixels cover from {least:,.0f} to {most:,.0f} m2 here; {option} goes by the middle "
            f"one, of {middle:,.0f} m2."
        )
    # 0.5 ha is 50 pixels of 10 m, though the projection makes each 0.1% smaller on the ground.
    assert grid.crs is not None and grid.transform is not None
    nominal = abs(grid.transform.determinant) * grid.crs.units_factor[1] ** 2
    pixel = nominal if abs(nominal / middle - 1) < NOMINAL_TOLERANCE else middle
    return round(float(area.square_meters / pixel), 6)
