import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from rasterio import Affine
from rasterio.crs import CRS
from rasterio.features import sieve
from support import UTM, read_legend, read_raster, write_raster

import isoseg
from isoseg.classmap import reading
from isoseg.grid import Grid
from isoseg.options.editing import area
from isoseg.post.majority import majority_filter
from isoseg.post.sizes import in_pixels

TILED = {"tiled": True, "blockxsize": 16, "blockysize": 16}


def brute_majority(labels, side):
    result, radius = labels.copy(), side // 2
    for y, x in np.argwhere(labels):
        window = labels[max(y - radius, 0) : y + radius + 1, max(x - radius, 0) : x + radius + 1]
        votes = Counter(window[window > 0].tolist())
        leaders = [value for value in votes if votes[value] == max(votes.values())]
        result[y, x] = labels[y, x] if labels[y, x] in leaders else min(leaders)
    return result


def speckle(shape=(70, 90)):
    random = np.random.default_rng(0)
    labels = np.kron(random.integers(0, 5, (10, 10)), np.ones((9, 9), int))[: shape[0], : shape[1]]
    return np.where(random.random(shape) < 0.3, random.integers(0, 5, shape), labels).astype("u1")


@given(
    arrays(
        "uint8",
        array_shapes(min_dims=2, max_dims=2, max_side=40),
        elements=st.sampled_from([0, 1, 2, 255]),
        fill=st.nothing(),
    ),
    st.sampled_from([3, 5, 9, 99]),
)
def test_majority_is_what_counting_gives(labels, side):
    assert (majority_filter(labels, side) == brute_majority(labels, side)).all()


def test_the_widest_window_does_not_overflow():
    labels = np.ones((120, 120), "uint8")
    labels[:, ::3] = 2
    assert (majority_filter(labels, 99) == 1).all()


@pytest.mark.parametrize("layout", [TILED, {"blockysize": 1}])
@pytest.mark.parametrize("connectivity", [4, 8])
def test_tiles_give_what_the_whole_array_would(tmp_path, monkeypatch, layout, connectivity):
    monkeypatch.setattr(reading, "TILE_PIXELS", 256)
    labels = speckle()
    path = write_raster(tmp_path / "in.tif", labels, nodata=0, **layout)

    def cleaned(**options):
        return read_raster(isoseg.clean(path, tmp_path / "out.tif", overwrite=True, **options).path)

    def sieved(array):
        return sieve(array, 20, mask=array > 0, connectivity=connectivity)

    filtered, small = brute_majority(labels, 5), {"min_area": 20, "connectivity": connectivity}
    assert (cleaned(majority=5, threads=3) == filtered).all()
    assert (cleaned(**small) == sieved(labels)).all()
    both = cleaned(majority=5, threads=1, memory="1M", **small)
    assert (both == sieved(filtered)).all()
    assert (both != filtered).any()
    assert ((both == 0) == (labels == 0)).all()


@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (30, 1)])
def test_an_area_larger_than_the_map_changes_nothing(tmp_path, shape):
    labels = speckle(shape) + 1
    path = write_raster(tmp_path / "in.tif", labels, nodata=0)
    assert (
        read_raster(isoseg.clean(path, tmp_path / "o.tif", min_area="9km2").path) == labels
    ).all()


@pytest.mark.parametrize(
    ("text", "crs", "transform", "pixels"),
    [
        ("0.5ha", UTM["crs"], UTM["transform"], 50),
        ("0.5 HA", UTM["crs"], Affine(10, 0, 180_000, 0, -10, 4_200_000), 50),
        ("700m²", UTM["crs"], UTM["transform"], 7),
        ("12 pixels", UTM["crs"], UTM["transform"], 12),
        # 100 US survey feet are 30.48 m.
        ("1km2", "EPSG:2264", Affine(100, 0, 2e6, 0, -100, 7e5), pytest.approx(1076.39, 1e-5)),
        # At 60 degrees, Web Mercator's meters are half as long as real ones.
        ("1ha", "EPSG:3857", Affine(10, 0, 0, 0, -10, 8_399_738), pytest.approx(400, 0.01)),
        ("100ha", "EPSG:4326", Affine(1e-3, 0, 0, 0, -1e-3, 0), pytest.approx(81.24, 0.001)),
    ],
)
def test_areas_in_pixels(text, crs, transform, pixels):
    assert in_pixels(area(text), Grid(10, 10, transform, CRS.from_string(crs)), "") == pixels


def test_classify_cleans_as_clean_does_and_measures_the_final_classes(scene, classified, tmp_path):
    options = {"majority": 3, "min_area": "0.2ha"}
    after = isoseg.clean(classified, tmp_path / "after.tif", **options)
    direct = isoseg.classify(scene, tmp_path / "direct.tif", classes=4, **options)
    labels = read_raster(direct.path)
    assert (labels == read_raster(after.path)).all()
    assert (labels != read_raster(classified)).any()
    for row in read_legend(direct.path):
        members = read_raster(scene, 2)[labels == int(row["value"])]
        assert (int(row["pixels"]), float(row["b_mean"])) == pytest.approx(
            (members.size, members.mean())
        )
    assert "b_mean" not in read_legend(after.path)[0]
    named = [
        [(row["name"], row["color"]) for row in read_legend(p)] for p in (classified, after.path)
    ]
    assert named[0] == named[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "say how to clean"),
        (["--majority", 4], "odd"),
        (["--min-area", "0.5"], "whole pixels or an area"),
        (["--min-area", "1ha"], "give whole pixels"),
        (["--majority", 3, "--connectivity", 8], "--min-area"),
        (["--min-area", 9, "--memory", "1M"], "more than --memory"),
    ],
)
def test_refusals_leave_nothing(cli, tmp_path, options, message):
    noise = np.random.default_rng(0).integers(1, 9, (400, 400), "uint8")
    path = write_raster(tmp_path / "in.tif", noise, nodata=0, crs=None)
    code, _, err = cli("clean", path, "-o", tmp_path / "out.tif", *options)
    assert code == 2
    assert message in err
    assert list(tmp_path.iterdir()) == [path]


def test_the_input_is_never_replaced(cli, classified):
    before = classified.read_bytes()
    code, _, err = cli("clean", classified, "-o", classified, "--majority", 3, "--overwrite")
    assert (code, classified.read_bytes()) == (1, before)
    assert "is an input" in err


def test_a_report_is_named_and_goes_with_its_map(cli, scene, tmp_path):
    command = "classify", scene, "-o", tmp_path / "m.tif", "-k", 3, "--overwrite", "--json"
    picture, page = tmp_path / "m.png", tmp_path / "m.report.html"
    summary = json.loads(cli(*command, "--report", "--majority", 3)[1])
    assert (summary["picture"], summary["report"]) == (str(picture), str(page))
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert "Class 3" in page.read_text("utf-8")

    assert "report" not in json.loads(cli(*command)[1])
    assert not picture.exists() and not page.exists()
    picture.write_text("someone else's")
    assert cli(*command)[0] == 0
    assert picture.exists()
