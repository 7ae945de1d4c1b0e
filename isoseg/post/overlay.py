"""Lays points, polygons or another raster over a class map, and finds what lies under them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import rasterio
import rasterio.shutil
from rasterio import Affine
from rasterio._err import CPLE_BaseError
from rasterio.crs import CRS
from rasterio.errors import RasterioError
from rasterio.features import rasterize
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window

from isoseg import progress
from isoseg.classmap.reading import ClassMap
from isoseg.errors import InputError
from isoseg.locations import public
from isoseg.parallel import Workers
from isoseg.post.placing import placement, transformed

Layer = Callable[[Window], np.ndarray | None]
"""Gives uint8 labels for a window of the map, 0 for none; or None where it has none at all."""


def cross_tabulate(class_map: ClassMap, layer: Layer) -> np.ndarray:
    """Pixel counts by map code and label."""

    def count(window: Window) -> np.ndarray | int:
        labels = layer(window)
        if labels is None or not (labeled := labels > 0).any():
            return 0
        pairs = class_map.read(window)[labeled].astype(np.uint16) << 8 | labels[labeled]
        return np.bincount(pairs, minlength=256 * 256)

    with Workers(2) as workers:
        windows = class_map.windows
        counts = progress.track(workers.map(count, windows), "Comparing", len(windows))
        return np.reshape(sum(counts, np.zeros(256 * 256, np.int64)), (256, 256))


def codes_at(class_map: ClassMap, points: np.ndarray) -> np.ndarray:
    """The map's codes at (point, 2) coordinates; 0 off the map."""
    columns, rows = np.floor(~placement(class_map) @ tuple(points.T))
    codes = np.zeros(len(points), np.uint8)
    for window in class_map.windows:
        row, column = rows - window.row_off, columns - window.col_off
        here = (row >= 0) & (row < window.height) & (column >= 0) & (column < window.width)
        if here.any():
            codes[here] = class_map.read(window)[row[here].astype(int), column[here].astype(int)]
    return codes


def count_features(class_map: ClassMap, geometries: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Counts by map code and label: one for each point, and for each pixel in a polygon."""
    import shapely

    in_pixels = transformed(geometries, ~placement(class_map))
    is_point = shapely.get_dimensions(geometries) == 0
    is_plot = ~is_point & _between_centers(in_pixels)
    spots = geometries.copy()
    spots[is_plot] = shapely.point_on_surface(geometries[is_plot])
    single = is_point | is_plot
    points, owners = shapely.get_coordinates(spots[single], return_index=True)

    table = cross_tabulate(class_map, _polygon_layer(in_pixels[~single], labels[~single]))
    np.add.at(table, (codes_at(class_map, points), labels[single][owners]), 1)
    return table


def _between_centers(geometries: np.ndarray) -> np.ndarray:
    """Which of these, in columns and rows, are so small that they hold no pixel's center."""
    import shapely

    left, top, right, bottom = shapely.bounds(geometries).T
    missed = (right - left < 3) & (bottom - top < 3)
    for across, down in np.ndindex(4, 4):
        center = np.floor(left[missed]) + across + 0.5, np.floor(top[missed]) + down + 0.5
        missed[missed] = ~shapely.contains_xy(geometries[missed], *center)
    return missed


def _polygon_layer(polygons: np.ndarray, labels: np.ndarray) -> Layer:
    """Labels the pixels whose centers lie in polygons, in columns and rows, of just one label."""
    import shapely

    order = labels.argsort()
    polygons, labels = polygons[order], labels[order]
    tree = shapely.STRtree(polygons)

    def burn(window: Window) -> np.ndarray | None:
        left, top = window.col_off, window.row_off
        near = np.sort(tree.query(shapely.box(left, top, left + window.width, top + window.height)))
        if not len(near):
            return None
        shapes = [(polygons[index].__geo_interface__, labels[index]) for index in near]
        shape, shift = (window.height, window.width), Affine.translation(left, top)
        highest = rasterize(shapes, shape, transform=shift, dtype="uint8")
        lowest = rasterize(shapes[::-1], shape, transform=shift, dtype="uint8")
        return highest * (highest == lowest)

    return burn


@contextmanager
def on_grid_of(class_map: ClassMap, other: ClassMap) -> Iterator[ClassMap]:
    """`other`, read at the centers of the map's pixels. Its codes may change."""
    ours, theirs = class_map.grid, other.grid
    same_size = (ours.width, ours.height) == (theirs.width, theirs.height)
    same_crs = not ours.crs or not theirs.crs or ours.crs == theirs.crs
    unplaced = ours.transform is None or theirs.transform is None
    if same_size and (unplaced or (same_crs and ours.transform == theirs.transform)):
        yield other
        return
    if unplaced:
        raise InputError(
            f"{public(other.path)} and {public(class_map.path)} differ in size, and one has no"
            " georeferenced grid"
        )

    # The warper wants a CRS. Where there is none, any will do that is the same for both.
    crs = ours.crs or theirs.crs or CRS.from_epsg(3857)
    target = {"crs": crs, "transform": ours.transform, "width": ours.width, "height": ours.height}
    with rasterio.MemoryFile(ext="vrt") as warped:
        try:
            with (
                rasterio.open(other.path) as source,
                WarpedVRT(
                    source,
                    src_crs=theirs.crs or crs,
                    add_alpha=source.count == 1,
                    tolerance=0.001,
                    **target,
                ) as view,
            ):
                rasterio.shutil.copy(view, warped.name, driver="VRT")
        except (RasterioError, CPLE_BaseError) as error:
            raise InputError(
                f"the CRS of {public(other.path)} cannot be converted to the map's"
            ) from error
        yield replace(other, path=warped.name, grid=ours, windows=class_map.windows, masked=True)
