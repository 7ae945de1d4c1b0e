import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from xml.etree.ElementTree import fromstring

import numpy as np
import pytest
import rasterio.features
from hypothesis import given, settings
from hypothesis import strategies as st
from rasterio import Affine
from rasterio.control import GroundControlPoint
from support import UTM, read_legend, write_raster

import isoseg
from isoseg.post import tracing

shapely, pyogrio = pytest.importorskip("shapely"), pytest.importorskip("pyogrio")
NAMES = ["Water", "=1+1", "<b>Forêt & eau"]


def speckle(seed=0, shape=(30, 40), shares=(0.1, 0.6, 0.2, 0.1)):
    """Class 1 barely percolates, so it has many holes and touches itself at corners."""
    return np.random.default_rng(seed).choice(4, shape, p=shares).astype(np.uint8)


@settings(max_examples=60)
@given(
    seed=st.integers(0, 10**6),
    shape=st.tuples(st.integers(1, 24), st.integers(2, 24)),
    strip_rows=st.integers(1, 9),
    shares=st.sampled_from([(0.1, 0.6, 0.2, 0.1), (0, 0.75, 0.25, 0), (0.5, 0.5, 0, 0)]),
)
def test_strips_give_the_valid_polygons_of_the_whole_array(
    tmp_path, monkeypatch, read_layer, seed, shape, strip_rows, shares
):
    labels = speckle(seed, shape, shares)
    labels[0, 0] = 1
    monkeypatch.setattr(tracing, "STRIP_PIXELS", strip_rows * shape[1])
    path = write_raster(tmp_path / "map.tif", labels, nodata=0)
    result = isoseg.polygons(path, tmp_path / "out.fgb", overwrite=True)
    polygons, fields = read_layer(result.path)

    traced = rasterio.features.shapes(labels, labels > 0, transform=UTM["transform"])
    whole = [(shapely.geometry.shape(shape), value) for shape, value in traced]
    assert result.count == len(polygons) == len(whole)
    assert shapely.is_valid(polygons).all()
    for expected, value in whole:
        assert fields["value"][shapely.equals(polygons, expected)].tolist() == [value]
    assert fields["area_ha"] == pytest.approx(shapely.area(polygons) / 10_000, rel=1e-3)


def test_strips_without_any_class(tmp_path, monkeypatch, read_layer):
    monkeypatch.setattr(tracing, "STRIP_PIXELS", 4)
    labels = np.repeat(np.uint8([0, 0, 1, 1, 0, 1, 0]), 4).reshape(7, 4)
    isoseg.polygons(write_raster(tmp_path / "map.tif", labels, nodata=0), tmp_path / "out.gpkg")
    assert shapely.area(read_layer(tmp_path / "out.gpkg")[0]).tolist() == [800, 400]


@pytest.mark.parametrize("ending", ["gpkg", "fgb", "geojson"])
@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:32618", Affine(8, 6, 400_000, 6, -8, 4_200_000)),
        ("EPSG:4326", Affine(2, 0, -40, 0, -2, 80)),
        ("EPSG:3857", Affine(5000, 0, 0, 0, 5000, 8_000_000)),
        ("EPSG:2264", Affine(90, 0, 2_000_000, 0, -90, 700_000)),
        ("EPSG:3031", Affine(20_000, 0, 100_000, 0, -20_000, 900_000)),
        ("EPSG:32660", Affine(1000, 0, 810_000, 0, -1000, 1_000_000)),  # Across 180 degrees.
    ],
)
def test_areas_add_up_to_the_legend(named_map, monkeypatch, read_layer, crs, transform, ending):
    monkeypatch.setattr(tracing, "STRIP_PIXELS", 7 * 40)
    path = named_map(speckle(), NAMES, crs=crs, transform=transform)
    polygons, fields = read_layer(isoseg.polygons(path, path.with_suffix(f".{ending}")).path)
    assert shapely.is_valid(polygons).all()
    assert list(fields) == ["value", "name", "area_ha"]
    for row, name in zip(read_legend(path), NAMES, strict=True):
        own = fields["value"] == int(row["value"])
        assert set(fields["name"][own]) == {name}
        assert fields["area_ha"][own].sum() == pytest.approx(float(row["area_ha"]), rel=1e-8)


def test_geojson_is_in_degrees_and_long_edges_keep_their_course(named_map):
    from pyproj import Geod

    # As one straight line in degrees, the edge would run through the hole.
    labels = np.ones((3, 3000), np.uint8)
    labels[1, 1500] = 2
    path = named_map(labels, NAMES[:2])
    collection = json.loads(isoseg.polygons(path, path.with_suffix(".geojson")).path.read_bytes())
    assert "crs" not in collection
    assert len(collection["features"]) == 2
    for feature in collection["features"]:
        polygon = shapely.geometry.shape(feature["geometry"])
        assert polygon.is_valid
        area = Geod(ellps="WGS84").geometry_area_perimeter(polygon)[0] / 10_000
        assert area == pytest.approx(feature["properties"]["area_ha"], rel=0.003)


def test_geopackage_holds_its_default_style(named_map):
    path = named_map(speckle(), NAMES)
    output = isoseg.polygons(path, path.with_name("l'été 1.gpkg")).path
    with closing(sqlite3.connect(output)) as database:
        query = "SELECT f_table_name, f_geometry_column, styleQML FROM layer_styles"
        [(*layer, style)] = database.execute(f"{query} WHERE useAsDefault")
        geometry = database.execute("SELECT table_name, column_name FROM gpkg_geometry_columns")
        assert list(geometry) == [tuple(layer)]
    assert [item.get("label") for item in fromstring(style).iter("category")] == NAMES
    colors = fromstring(style).findall(".//Option[@name='color']")
    assert [item.get("value") for item in colors] == [f"{r},128,16,255" for r in (40, 80, 120)]


@pytest.mark.parametrize("name", ["gpkg_out.gpkg", "layer_styles.gpkg", "(a).gpkg", "OUT.GPKG"])
def test_any_file_name_will_do(named_map, read_layer, name):
    path = named_map([[1, 2]], NAMES[:2])
    assert len(read_layer(isoseg.polygons(path, path.with_name(name)).path)[0]) == 2


def test_another_programs_map_keeps_its_values(tmp_path, read_layer):
    labels = np.array([[0, -7, -9999], [70_000, 70_000, 0]], np.int32)
    path = write_raster(tmp_path / "map.tif", labels, nodata=-9999)
    polygons, fields = read_layer(isoseg.polygons(path, tmp_path / "out.gpkg").path)
    found = sorted(zip(fields["value"], shapely.area(polygons), strict=True))
    assert found == [(-7, 100), (0, 100), (0, 100), (70_000, 200)]


def test_a_map_without_georeferencing(tmp_path, cli, read_layer):
    path = write_raster(tmp_path / "map.tif", np.ones((2, 3), np.uint8), crs=None, transform=None)
    assert cli("polygons", path, "-o", tmp_path / "out.gpkg")[::2] == (0, "")
    [polygon], fields = read_layer(tmp_path / "out.gpkg")
    assert polygon.bounds == (0, -2, 3, 0)
    assert np.isnan(fields["area_ha"]).all()
    code, _, error = cli("polygons", path, "-o", tmp_path / "out.geojson")
    assert code == 2 and "no place on Earth" in error


def test_refusals_leave_nothing_behind(tmp_path, cli):
    gcps = [GroundControlPoint(r, c, c, -r) for r, c in [(0, 0), (0, 3), (2, 0)]]
    path = write_raster(tmp_path / "map.tif", np.ones((2, 3), np.uint8), transform=None, gcps=gcps)
    assert "gdalwarp" in cli("polygons", path, "-o", tmp_path / "out.gpkg")[2]
    assert ".gpkg, .fgb or .geojson" in cli("polygons", path, "-o", tmp_path / "out.shp")[2]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("failure", [KeyboardInterrupt, isoseg.IsosegError])
def test_a_failure_halfway_keeps_the_earlier_output(named_map, monkeypatch, failure):
    path = named_map(speckle(), NAMES)
    output = path.with_suffix(".gpkg")
    output.write_text("earlier")
    trace_strip = tracing._trace_strip

    def failing(codes, strip, *rest):
        if strip.row_off > 20:
            raise failure
        return trace_strip(codes, strip, *rest)

    monkeypatch.setattr(tracing, "STRIP_PIXELS", 80)
    monkeypatch.setattr(tracing, "_trace_strip", failing)
    with pytest.raises(failure):
        isoseg.polygons(path, output, overwrite=True)
    assert output.read_text() == "earlier"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
@pytest.mark.parametrize("ending", ["gpkg", "fgb", "geojson"])
def test_a_disk_that_fills_at_the_very_end(named_map, ending):
    path = named_map(speckle(), NAMES)
    output = isoseg.polygons(path, path.with_suffix(f".{ending}")).path
    limit = output.stat().st_size - 20
    output.unlink()
    program = (
        "import resource, sys; from isoseg.cli.main import main;"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit})); sys.exit(main())"
    )
    command = [sys.executable, "-c", program, "polygons", path, "-o", output]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 1 and "disk full" in run.stderr and "Traceback" not in run.stderr
    assert not output.exists()
