"""The grid of a scene: what its files share, resized and cropped as the options say."""

from collections.abc import Sequence

import rasterio
from rasterio.crs import CRS
from rasterio.errors import CRSError
from rasterio.windows import Window

from isoseg.errors import InputError, UsageError
from isoseg.grid import Grid
from isoseg.scene import geometry
from isoseg.scene.draft import Draft, polygon_extent
from isoseg.scene.layers import Layer
from isoseg.scene.raster import Raster
from isoseg.scene.selections import Selection

MAX_PIXELS = 10**12


def scene_grid(draft: Draft, used: Sequence[Layer]) -> Grid:
    rasters = [draft.catalog.raster(layer.path) for layer in used]
    grid = geometry.common_grid({raster.name: raster.grid for raster in rasters})
    if draft.options.resolution:
        _need_transform(draft, grid, "--resolution")
        grid = geometry.resized(grid, draft.options.resolution)
    if draft.options.bounds:
        _need_transform(draft, grid, "--bounds")
        if not (window := geometry.footprint(grid, _bounds(draft, grid), outward=True)):
            extent = ",".join(f"{value:.10g}" for value in geometry.bounds_of(grid))
            raise InputError(
                f"--bounds lies outside {draft.name}, which spans {extent}; for longitude and "
                "latitude, add --bounds-crs EPSG:4326"
            )
        grid = geometry.cropped(grid, window)
    _check_size(draft, grid.width, grid.height)
    return grid


def probed_area(draft: Draft, raster: Raster) -> Window:
    """The part of a file that --bounds and polygons leave."""
    grid = raster.grid
    area = Window(0, 0, grid.width, grid.height)
    boxes = []
    # In a stack of several CRSs, which one the bounds are in is not yet settled.
    crs = draft.catalog.raster(draft.catalog.layers[0].path).grid.crs
    if (
        grid.transform
        and draft.options.bounds
        and (draft.options.bounds_crs or _one_crs(draft, crs))
    ):
        boxes.append(_bounds(draft, grid))
    for selection in map(Selection.parse, draft.options.mask):
        if selection.is_vector:
            boxes.append(polygon_extent(draft.shapes(selection, grid), grid))
    for box in boxes:
        window = geometry.footprint(grid, box, outward=True)
        if window and rasterio.windows.intersect(area, window):
            area = area.intersection(window)
    _check_size(draft, area.width, area.height)
    return area


def _check_size(draft: Draft, width: int, height: int) -> None:
    if width * height >= MAX_PIXELS:
        raise InputError(
            f"{draft.name} has {width:,} x {height:,} pixels, and the limit is 10^12; "
            "crop it with --bounds"
        )


def _need_transform(draft: Draft, grid: Grid, option: str) -> None:
    if grid.transform is None:
        raise InputError(f"{option} needs a geotransform, which {draft.name} does not have")


def _bounds(draft: Draft, grid: Grid) -> Grid:
    crs = draft.options.bounds_crs
    try:
        return geometry.box(draft.options.bounds or (), CRS.from_user_input(crs) if crs else None)
    except (CRSError, ValueError):
        raise UsageError(f"--bounds-crs: {crs!r} is not a known CRS") from None


def _one_crs(draft: Draft, crs: CRS | None) -> bool:
    paths = {layer.path for layer in draft.catalog.layers if not layer.unused}
    return all(draft.catalog.raster(path).grid.crs == crs for path in paths)
