"""The true ground area of a grid's pixels, in any CRS."""

import numpy as np

from isoseg.grid import Grid

PROBES = 33
TOLERANCE = 0.002  # How much pixel areas may differ within a cell that shares one area.


class PixelAreas:
    """Hectares per pixel, on the ellipsoid. Cells of `cell_shape` pixels share one figure."""

    def __init__(self, grid: Grid) -> None:
        import pyproj

        assert grid.crs is not None and grid.transform is not None
        crs = pyproj.CRS.from_wkt(grid.crs.to_wkt())
        geodetic, ellipsoid = crs.geodetic_crs, crs.ellipsoid
        if geodetic is None or ellipsoid is None or crs.is_geocentric:
            raise LookupError("the CRS is not tied to the ground")
        if geodetic.is_derived and geodetic.source_crs:  # A rotated pole.
            geodetic = geodetic.source_crs
        self._transform = grid.transform
        self._to_angles = pyproj.Transformer.from_crs(crs, geodetic, always_xy=True)
        self._radians = geodetic.axis_info[0].unit_conversion_factor
        self._radii = ellipsoid.semi_major_metre, ellipsoid.semi_minor_metre

        rows, columns = (np.linspace(0.5, n - 0.5, PROBES) for n in (grid.height, grid.width))
        probes = self.at(rows[:, None], columns)
        if not probes.any():
            raise LookupError("the grid lies off the ground")
        self.cell_shape = _cell_length(probes, grid.height), _cell_length(probes.T, grid.width)

    @classmethod
    def of(cls, grid: Grid) -> "PixelAreas | None":
        """None where areas cannot be known."""
        if not grid.crs or grid.transform is None:
            return None
        from pyproj.exceptions import ProjError

        try:
            return cls(grid)
        except (LookupError, ProjError):
            return None

    def at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The areas of pixels centered at these positions; 0 off the globe."""
        rows, columns = np.broadcast_arrays(rows, columns)
        step = 0.01  # Short, so that the curve of a large pixel does not matter.
        with np.errstate(invalid="ignore"):
            here = self._in_space(rows, columns)
            down = self._in_space(rows + step, columns) - here
            across = self._in_space(rows, columns + step) - here
            square_meters = np.linalg.norm(np.cross(down, across), axis=-1) / step**2
        return np.nan_to_num(square_meters / 10_000, posinf=0)

    def _in_space(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Geocentric meters, which have no trouble with poles or the antimeridian."""
        a, b, c, d, e, f = self._transform[:6]
        angles = self._to_angles.transform(a * columns + b * rows + c, d * columns + e * rows + f)
        longitude, latitude = np.multiply(angles, self._radians)
        major, minor = self._radii
        normal = major**2 / np.hypot(major * np.cos(latitude), minor * np.sin(latitude))
        ring, height = normal * np.cos(latitude), normal * (minor / major) ** 2 * np.sin(latitude)
        return np.stack([ring * np.cos(longitude), ring * np.sin(longitude), height], axis=-1)


def _cell_length(probes: np.ndarray, length: int) -> int:
    """How far along the first axis areas stay within the tolerance."""
    larger = np.maximum(probes[1:], probes[:-1])
    change = np.abs(np.diff(probes, axis=0))[larger > 0] / larger[larger > 0]
    per_pixel = change.max() * (PROBES - 1) / length
    return length if per_pixel * length <= TOLERANCE else max(int(TOLERANCE / per_pixel), 1)
