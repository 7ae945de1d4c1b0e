import json
import logging

import numpy as np
import pytest
import rasterio
from delivered import enlarged, noise, north_up, opened, read_all
from rasterio.warp import transform
from support import write_raster

import isoseg
from isoseg.errors import InputError, OutputError, UsageError
from isoseg.options.scene import SceneOptions
from isoseg.scene.opening import describe_source, reopen_scene
from isoseg.vectors import read_features

pyogrio, shapely = pytest.importorskip("pyogrio"), pytest.importorskip("shapely")

PIXELS = noise(3, 64, 96)
X, Y = north_up(10) @ np.meshgrid(np.arange(96) + 0.5, np.arange(64) + 0.5)
RING = shapely.Point(400_403, 4_199_701).buffer(222) - shapely.Point(400_400, 4_199_690).buffer(77)
IN_RING = shapely.contains_xy(RING, X, Y)


def write_vector(path, shapes, crs="EPSG:32618", layer=None):
    if crs not in (None, "EPSG:32618"):
        shapes = shapely.transform(
            shapes, lambda points: np.column_stack(transform("EPSG:32618", crs, *points.T))
        )
    kinds = [np.arange(len(shapes))]
    settings = {"geometry_type": "Unknown", "crs": crs, "layer": layer}
    pyogrio.raw.write(path, shapely.to_wkb(shapes), kinds, ["Kind"], **settings)
    return path


@pytest.fixture
def scene(tmp_path):
    layout = {"tiled": True, "blockxsize": 16, "blockysize": 16, "compress": "deflate"}
    return write_raster(tmp_path / "scene.tif", PIXELS, **layout)


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
@pytest.mark.parametrize(
    ("name", "crs"), [("a.gpkg", "EPSG:3857"), ("a.geojson", "EPSG:4326"), ("é [1].shp", None)]
)
def test_polygons_in_any_crs(scene, tmp_path, name, crs):
    path = write_vector(tmp_path / name, [RING], crs)
    _, values, valid = read_all(scene, mask=path)
    assert np.array_equal(valid, IN_RING)
    assert np.array_equal(values[:, valid], PIXELS[:, valid])
    with opened(scene, exclude=path) as masked:
        for window in masked.grid.tiling(13, 17):
            assert np.array_equal(masked.read(window).mask, ~IN_RING[window.toslices()])


def test_a_raster_mask_on_another_grid(scene, tmp_path):
    codes = noise(20, 30, low=0, high=5, dtype="uint8")
    path = write_raster(
        tmp_path / "m.tif", np.array([codes, codes + 1]), transform=north_up(20), nodata=4
    )
    wide = np.pad(enlarged(codes, 2), ((0, 24), (0, 36)))
    assert np.array_equal(read_all(scene, mask=path)[2], np.isin(wide, [1, 2, 3]))
    assert np.array_equal(read_all(scene, exclude=path)[2], np.isin(wide, [0, 4]))
    assert np.array_equal(
        read_all(scene, exclude=[f"{path}=1,4", f"{path}:2=3"])[2], np.isin(wide, [0, 3])
    )


def test_a_world_wide_raster_mask(scene, tmp_path):
    world = np.zeros((18, 36), "uint8")
    world[5, 10] = 1
    place = {"crs": "EPSG:4326", "transform": north_up(10, -180, 90)}
    assert read_all(scene, mask=write_raster(tmp_path / "m.tif", world, **place))[2].all()


def test_bounds_crop_outward_to_whole_pixels(scene):
    cropped, values, _ = read_all(scene, bounds="400105,4199500,400300,4200500")
    assert cropped.grid.transform == north_up(10, 400_100)
    assert np.array_equal(values, PIXELS[:, :50, 10:30])
    (west, east), (south, north) = transform(
        "EPSG:32618", "EPSG:4326", [400_105, 400_295], [4_199_505, 4_199_695]
    )
    other = opened(scene, bounds=(west, south, east, north), bounds_crs="EPSG:4326")
    assert (other.grid.width, other.grid.transform) == (20, north_up(10, 400_100, 4_199_700))


@pytest.mark.parametrize("option", ["bounds", "mask"])
def test_only_the_blocks_needed_are_read(scene, tmp_path, option):
    with rasterio.open(scene) as dataset, scene.open("r+b") as file:
        for (row, column), _ in dataset.block_windows():
            if row not in (1, 2) or column not in (1, 2):
                file.seek(int(dataset.get_tag_item(f"BLOCK_OFFSET_{column}_{row}", "TIFF", 1)))
                file.write(b"ruined")
    bounds = 400_160, 4_199_520, 400_480, 4_199_840
    area = (
        bounds if option == "bounds" else write_vector(tmp_path / "a.gpkg", [shapely.box(*bounds)])
    )
    result = isoseg.classify(scene, tmp_path / "map.tif", classes=2, **{option: area})
    assert sum(row.pixels for row in result.legend.rows) == 32 * 32
    with pytest.raises(InputError, match="corrupt"):
        read_all(scene)


def test_masks_that_cannot_work_say_why(scene, tmp_path):
    layered = write_vector(tmp_path / "two.gpkg", [RING], layer="ring")
    write_vector(layered, [RING.centroid], layer="2020")
    for options, message in [
        ({"mask": layered}, "has the layers ring, 2020"),
        ({"mask": f"{layered}|layername=2020"}, "no polygon"),
        ({"mask": write_vector(tmp_path / "empty.gpkg", [])}, "no geometry"),
        ({"mask": write_vector(tmp_path / "far.gpkg", [shapely.box(0, 0, 9, 9)])}, "lies outside"),
        ({"mask": tmp_path / "gone.shp"}, r"cannot read .*gone\.shp"),
        ({"exclude": f"{tmp_path}/gone.tif=1"}, r"cannot read .*gone\.tif"),
        ({"exclude": "9=1"}, "has no band '9'"),
        ({"bounds_crs": "EPSG:4326"}, "give that too"),
        ({"cloud_buffer": 100}, "is no product"),
        ({"bounds": "-77,37,-76,38"}, "--bounds-crs"),
        ({"bounds": "1,2,3"}, "four numbers"),
        ({"bounds": "1,2,3,4", "bounds_crs": "nonsense"}, "not a known CRS"),
        ({"resolution": 1e6}, "larger than the scene"),
    ]:
        with pytest.raises((InputError, UsageError), match=message):
            opened(scene, **options)
    assert np.array_equal(read_all(scene, mask=f"{layered}|layername=ring")[2], IN_RING)


def test_features_come_with_their_values(tmp_path):
    path = write_vector(tmp_path / "a.gpkg", [None, shapely.Point(400_000, 4_200_000)], "EPSG:4326")
    (point,), values = read_features(path, "EPSG:32618", "kind")
    assert (point.x, point.y) == pytest.approx((400_000, 4_200_000), abs=1e-3)
    assert values.tolist() == [1]
    with pytest.raises(InputError, match="no field 'class'; it has Kind"):
        read_features(path, None, "class")


def test_a_mask_is_never_overwritten(scene, tmp_path):
    mask = write_raster(tmp_path / "m.tif", IN_RING.astype("uint8"))
    with pytest.raises(OutputError):
        isoseg.classify(scene, mask, mask=mask, overwrite=True)


def test_a_scene_reopens_quietly_from_anywhere(scene, tmp_path, monkeypatch, caplog):
    write_vector(tmp_path / "ring.gpkg", [RING])
    write_raster(tmp_path / "m.tif", (X > 400_400).astype("uint8"))
    monkeypatch.chdir(tmp_path)
    options = SceneOptions(bands="3,1", mask="ring.gpkg", exclude="m.tif:1=1")
    source = json.loads(json.dumps(describe_source("scene.tif", options)))
    like = opened(scene, bands="3,1").bands
    monkeypatch.chdir(tmp_path.parent)
    caplog.clear()
    with caplog.at_level(logging.INFO, "isoseg"), reopen_scene(source, like) as again:
        tile = again.read(next(iter(again.grid.tiling(64, 96))))
    assert np.array_equal(tile.mask, IN_RING & (X < 400_400))
    assert not caplog.records

    moved = scene.rename(tmp_path / "moved.tif")
    with pytest.raises(InputError, match="no longer at"):
        reopen_scene(source, like)
    assert reopen_scene(source, like, moved).bands == like


@pytest.mark.parametrize(
    "text",
    [
        "x,y,Kind\n500000,0,sea\n,,nowhere\n",
        "\ufeffLatitude,Longitude,Kind\r\n0,-75,sea\r\n",
        "X;Y;Kind;lon;lat\n1;2;sea;-75,0;0,0\n",
        "WKT,x,y,Kind\nPOINT (500000 0),1,2,sea\n",
    ],
)
def test_points_come_from_the_columns_of_a_csv_file(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    (point,), values = read_features(tmp_path / "a.csv", "EPSG:32618", "kind")
    assert (point.x, point.y) == pytest.approx((500_000, 0), abs=1e-3)
    assert values.tolist() == ["sea"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a,b\n1,2\n", "no columns named lon and lat.*a, b"), ("lon,lat\n4e5,4e6\n", "do not fit")],
)
def test_a_csv_file_that_places_nothing_is_refused(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_features(tmp_path / "a.csv", "EPSG:32618")


def test_polygons_in_meters_that_claim_to_be_in_degrees_are_refused(scene, tmp_path):
    (tmp_path / "a.geojson").write_text(shapely.to_geojson(RING))
    with pytest.raises(InputError, match="do not fit its CRS"):
        opened(scene, mask=tmp_path / "a.geojson")
