import numpy as np
import pyproj
import pytest
from rasterio import Affine
from support import write_raster

import isoseg

PLACES = {
    "UTM": ("EPSG:32618", Affine(30, 0, 200_000, 0, -30, 4_200_000)),
    "US feet": ("EPSG:2264", Affine(100, 0, 2_100_000, 0, -100, 750_000)),
    "degrees": ("EPSG:4326", Affine(0.5, 0, 10, 0, -0.5, 89)),
    "south-up degrees": ("EPSG:4326", Affine(0.001, 0, 179.95, 0, 0.001, -60)),
    "Web Mercator": ("EPSG:3857", Affine(20_000, 0, 0, 0, -20_000, 12_000_000)),
    "polar": ("EPSG:3413", Affine(20_000, 0, 100_000, 0, -20_000, 2_500_000)),
    "rotated": ("EPSG:32618", Affine(8, 6, 500_000, 6, -8, 4_200_000)),
}


def two_classes(folder, **place):
    """The upper left quarter is class 1."""
    pixels = np.full((120, 100), 90, "uint8")
    pixels[:60, :50] = 40
    scene = write_raster(folder / "scene.tif", pixels, **place)
    return isoseg.classify(scene, folder / "map.tif", classes=2).legend.rows


@pytest.mark.parametrize("name", PLACES)
def test_areas_equal_geodesic_polygons(tmp_path, name):
    crs, transform = PLACES[name]
    to_degrees = pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True)

    def hectares(width, height):
        turn = np.linspace(0, 4, 2001)
        columns = np.interp(turn, range(5), [0, width, width, 0, 0])
        rows = np.interp(turn, range(5), [0, 0, height, height, 0])
        ring = to_degrees.transform(*(transform @ (columns, rows)))
        return abs(pyproj.Geod(ellps="WGS84").polygon_area_perimeter(*ring)[0]) / 10_000

    first, second = two_classes(tmp_path, crs=crs, transform=transform)
    assert first.area_ha == pytest.approx(hectares(50, 60), 0.002)
    assert second.area_ha == pytest.approx(hectares(100, 120) - hectares(50, 60), 0.002)


@pytest.mark.parametrize("crs", [None, 'LOCAL_CS["site",UNIT["metre",1]]'])
def test_an_unknown_area_is_left_empty(tmp_path, crs):
    assert [row.area_ha for row in two_classes(tmp_path, crs=crs)] == [None, None]
    assert (tmp_path / "map.legend.csv").read_text().splitlines()[1].split(",")[5] == ""
