"""How grids relate to each other, and the one grid that several files share."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from rasterio import Affine
from rasterio.rpc import RPC
from rasterio.windows import Window

from isoseg.errors import InputError, UsageError
from isoseg.grid import Grid

SLACK = 1e-6  # Of a pixel: what rounding may have added to a coordinate.
OUTLINE_STEPS = 65


def same_crs(first: Grid, second: Grid) -> bool:
    """A grid without a CRS is taken to share the other's."""
    return not first.crs or not second.crs or first.crs == second.crs


def pixel_map(source: Grid, target: Grid) -> Affine | None:
    """From the target's pixels to the source's, unless that takes a reprojection."""
    if source.transform is None or target.transform is None:
        if (source.width, source.height) != (target.width, target.height):
            raise InputError("they differ in size, and one has no geotransform")
        return Affine.identity()
    return ~source.transform @ target.transform if same_crs(source, target) else None


def shift(source: Grid, target: Grid) -> tuple[int, int] | None:
    """The source's row and column at the target's origin, if their pixels coincide."""
    if (move := pixel_map(source, target)) is None:
        return None
    row, column = round(move.f), round(move.c)
    corners = (0, 0), (target.width, 0), (0, target.height)
    off = max(math.dist(move @ (x, y), (x + column, y + row)) for x, y in corners)
    return (row, column) if off < 0.01 else None


def is_same(first: Grid, second: Grid) -> bool:
    same_size = (first.width, first.height) == (second.width, second.height)
    return same_size and shift(first, second) == (0, 0)


def locate(source: Grid, target: Grid, columns: Any, rows: Any) -> tuple[Any, Any]:
    """Places in the target's pixels, as places in the source's; not finite where there is none."""
    if (move := pixel_map(source, target)) is not None:
        return move @ (columns, rows)
    import pyproj

    assert source.transform and target.transform
    try:
        project = pyproj.Transformer.from_crs(target.crs, source.crs, always_xy=True).transform
    except pyproj.exceptions.ProjError:
        raise InputError("their coordinate systems cannot be converted") from None
    with np.errstate(invalid="ignore"):
        return ~source.transform @ project(*target.transform @ (columns, rows))


def footprint(grid: Grid, other: Grid, *, outward: bool) -> Window | None:
    """The pixels of `grid` that `other` touches or, unless `outward`, whose centers it spans."""
    steps = np.linspace(0, 1, OUTLINE_STEPS)
    places = np.array(locate(grid, other, *np.meshgrid(steps * other.width, steps * other.height)))
    known = np.isfinite(places).all(axis=0)
    if not known.any():
        return None
    if not known.all() or _spans_the_world(other, grid):
        return Window(0, 0, grid.width, grid.height)
    margin = SLACK if outward else 0.5 - SLACK
    size = grid.width, grid.height
    left, top = np.floor(places.min(axis=(1, 2)) + margin).clip(0, size).astype(int).tolist()
    right, bottom = np.ceil(places.max(axis=(1, 2)) - margin).clip(0, size).astype(int).tolist()
    return Window(left, top, right - left, bottom - top) if left < right and top < bottom else None


def _spans_the_world(other: Grid, grid: Grid) -> bool:
    """Then its outline means nothing in a local projection."""
    if same_crs(other, grid) or not (other.crs and other.crs.is_geographic and other.transform):
        return False
    return abs(other.transform.a) * other.width > 90


def box(bounds: Sequence[float], crs: Any) -> Grid:
    """A rectangle, as a grid of one pixel."""
    left, bottom, right, top = bounds
    return Grid(1, 1, Affine(right - left or SLACK, 0, left, 0, bottom - top or SLACK, top), crs)


def bounds_of(grid: Grid) -> tuple[float, ...]:
    assert grid.transform
    corners = np.array([0, grid.width] * 2), np.repeat([0, grid.height], 2)
    x, y = grid.transform @ corners
    return float(x.min()), float(y.min()), float(x.max()), float(y.max())


def pixel_size(grid: Grid) -> tuple[float, float]:
    """Width and height, in the units of the CRS."""
    move = grid.transform or Affine.identity()
    return math.hypot(move.a, move.d), math.hypot(move.b, move.e)


def cropped(grid: Grid, window: Window) -> Grid:
    if (window.width, window.height) == (grid.width, grid.height):
        return grid
    assert grid.transform
    rpcs = grid.rpcs and RPC(**grid.rpcs.to_dict())
    if rpcs:
        rpcs.line_off -= window.row_off
        rpcs.samp_off -= window.col_off
    transform = grid.transform @ Affine.translation(window.col_off, window.row_off)
    return replace(grid, width=window.width, height=window.height, transform=transform, rpcs=rpcs)


def resized(grid: Grid, resolution: float) -> Grid:
    """The same corner and extent, with pixels of another size."""
    assert grid.transform
    across, down = (resolution / size for size in pixel_size(grid))
    if math.isclose(across, 1) and math.isclose(down, 1):
        return grid
    width, height = round(grid.width / across), round(grid.height / down)
    if not width or not height:
        raise UsageError(
            f"--resolution {resolution:g} is larger than the scene, whose pixels measure "
            f"{pixel_size(grid)[0]:g} in the units of its CRS"
        )
    return Grid(width, height, grid.transform @ Affine.scale(across, down), grid.crs)


def common_grid(grids: dict[str, Grid]) -> Grid:
    """The finest of the named grids, cut to what all of them cover."""
    first_name, first = next(iter(grids.items()))
    if len(grids) == 1:
        return first
    finest = first
    for name, grid in grids.items():
        try:
            # Reprojection alone changes a pixel's area by a little.
            finer = _pixel_area(grid, finest) < 0.98 or (grid.transform and not finest.transform)
            finest = grid if finer else finest
        except InputError as error:
            raise InputError(f"cannot align {name} with {first_name}: {error}") from None
    for name, grid in grids.items():
        if not (window := footprint(finest, grid, outward=False)):
            raise InputError(
                f"{name} does not overlap the other inputs, which must be the bands of one "
                "scene; for several scenes, use isoseg batch"
            )
        finest = cropped(finest, window)
    return finest


def _pixel_area(grid: Grid, unit: Grid) -> float:
    """Of the middle pixel of `grid`, in pixels of `unit`."""
    columns, rows = np.array([0, 1, 0]) + grid.width / 2, np.array([0, 0, 1]) + grid.height / 2
    x, y = locate(unit, grid, columns, rows)
    with np.errstate(invalid="ignore"):
        return abs((x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0]))
