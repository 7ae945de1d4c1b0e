import json
import math
import pickle
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from delivered import (
    CLEAR_LAND,
    SIDE,
    SURFACE,
    enlarged,
    names,
    opened,
    read_all,
    write_earth_search,
    write_landsat,
    write_safe,
)
from scipy.ndimage import distance_transform_edt
from support import read_raster

import isoseg
from isoseg.errors import InputError, ModelError, UsageError
from isoseg.scene.raster import RasterScene

SCL = np.full((48, 48), 4, "uint8")
SCL[10:13, 14:18], SCL[40, 47], SCL[30, 3], SCL[2, 40] = 9, 3, 8, 10
SCL[47, :5], SCL[25, 30], SCL[20, 40], SCL[21, 40] = 0, 1, 11, 2


@pytest.fixture(scope="module")
def safe(tmp_path_factory):
    return write_safe(tmp_path_factory.mktemp("safe"), scl=SCL)


def at_10_meters(truth, bands=SURFACE):
    return np.array([enlarged(truth[band], SIDE // len(truth[band])) for band in bands])


@pytest.mark.parametrize(("level", "offset"), [("2A", -1000), ("2A", 0), ("1C", -1000)])
def test_sentinel2_gives_the_reflectance_of_its_surface_bands(tmp_path, level, offset):
    root, truth = write_safe(tmp_path, level=level, offset=offset)
    scene, values, valid = read_all(root)
    assert names(scene) == SURFACE
    assert scene.dtype == np.uint16
    assert valid.all()
    np.testing.assert_allclose(values, at_10_meters(truth))


@pytest.mark.parametrize("buffer", [None, 0, 50, 200])
def test_clouds_are_widened_by_a_distance(safe, buffer):
    distance = distance_transform_edt(~np.isin(SCL, [3, 8, 9, 10])) * 20
    clear = (distance > (120 if buffer is None else buffer)) & (SCL > 1)
    assert np.array_equal(read_all(safe[0], cloud_buffer=buffer)[2], enlarged(clear, 2))


def test_clouds_can_be_kept_and_other_classes_excluded(safe):
    assert read_all(safe[0], keep_clouds=True)[2].all()
    valid = read_all(safe[0], keep_clouds=True, exclude="SCL=11")[2]
    assert np.array_equal(valid, enlarged(SCL != 11, 2))


def test_a_cloud_beyond_the_bounds_still_casts_its_buffer(safe):
    valid = read_all(safe[0], bounds=(400_370, 4_199_500, 400_900, 4_199_900))[2]
    assert np.array_equal(valid, read_all(safe[0])[2][10:50, 37:90])


@pytest.mark.parametrize("form", ["zip", "*", "**/*.jp2", "**/*_B*.jp2", "MTD*", "parent"])
def test_every_form_of_a_safe_gives_the_same(safe, tmp_path, form):
    root = safe[0]
    if form == "zip":
        inputs = shutil.make_archive(tmp_path / "a é [1]", "zip", root.parent, root.name)
    else:
        inputs = root.parent if form == "parent" else sorted(root.glob(form))
    (expected, values, valid), (scene, other, other_valid) = read_all(root), read_all(inputs)
    assert scene.bands == expected.bands
    assert np.array_equal(valid, other_valid)
    assert np.array_equal(values[:, valid], other[:, valid])


def test_picked_files_keep_their_order_scaling_and_clouds(safe):
    root, truth = safe
    files = [next(root.rglob(f"*{end}.jp2")) for end in ("B11_20m", "B01_60m", "B02_10m")]
    scene, values, valid = read_all(files)
    assert [band.role for band in scene.bands] == ["swir1", "aerosol", "blue"]
    assert np.array_equal(valid, read_all(root)[2])
    expected = at_10_meters(truth, ["B11", "B01", "B02"])
    np.testing.assert_allclose(values[:, valid], expected[:, valid])


def test_a_coarser_resolution_takes_the_products_own_files_or_averages(safe):
    root, truth = safe
    _, values, _ = read_all(root, bands="red,nir", resolution=20, keep_clouds=True)
    np.testing.assert_allclose(values[0], truth["B04"][::2, ::2])
    np.testing.assert_allclose(values[1], truth["B08"].reshape(48, 2, 48, 2).mean((1, 3)))


def test_missing_files_are_named(safe, tmp_path, caplog):
    root = shutil.copytree(safe[0], tmp_path / safe[0].name)
    shutil.rmtree(next(root.rglob("R10m")))
    scene = opened(root)
    assert names(scene) == [band for band in SURFACE if band != "B08"]
    assert scene.grid.transform.a == 20
    assert "at 20 m" in caplog.text
    assert "has no B08" in caplog.text
    with pytest.raises(UsageError, match="has no band 'B08'"):
        opened(root, bands="B04,B08")
    with pytest.raises(ModelError, match="model's bands"):
        opened(root, opened(safe[0]).bands)


@pytest.mark.parametrize("bounds", [None, (400_050, 4_199_100, 400_900, 4_199_930)])
def test_each_jpeg_2000_block_is_decoded_once(tmp_path, monkeypatch, bounds):
    root, _ = write_safe(tmp_path, scl=SCL)
    decoded, read = Counter(), RasterScene.read

    def counting(self, window):
        (top, bottom), (left, right) = window.toranges()
        rows, columns = range(top // 32, -(-bottom // 32)), range(left // 32, -(-right // 32))
        decoded.update((self.name, row, column) for row in rows for column in columns)
        return read(self, window)

    monkeypatch.setattr(RasterScene, "read", counting)
    with pickle.loads(pickle.dumps(opened(root, bounds=bounds))) as scene:
        assert scene.block_shape == (32, 32)
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(scene.read, scene.grid.tiling(32, 32)))
    assert set(decoded.values()) == {1}


def test_no_cache_changes_nothing(safe):
    with opened(safe[0]) as scene, opened(safe[0]) as other:
        assert scene.limit_cache(2**30) > 0
        assert other.limit_cache(0) == 0
        for window in scene.grid.tiling(50, 50):
            assert np.array_equal(scene.read(window).pixels, other.read(window).pixels)


def test_products_stack_as_dates(safe, tmp_path):
    earlier, _ = write_safe(tmp_path, day="20220301", offset=0, scl=SCL.T.copy())
    scene, _, valid = read_all([safe[0], earlier], bands="red,B08")
    assert names(scene) == ["B04 2022-03-01", "B04 2023-06-01", "B08 2022-03-01", "B08 2023-06-01"]
    assert np.array_equal(valid, read_all(safe[0])[2] & read_all(earlier)[2])
    assert names(opened([earlier, safe[0]], scene.bands)) == names(scene)
    with pytest.raises(ModelError):
        opened(earlier, scene.bands)


def test_a_model_carries_over_between_baselines(tmp_path):
    old, _ = write_safe(tmp_path, day="20190601", offset=0)
    new, _ = write_safe(tmp_path)
    first = isoseg.classify(old, tmp_path / "old.tif", classes=3)
    isoseg.classify(new, tmp_path / "new.tif", model=first.model)
    assert np.mean(read_raster(tmp_path / "old.tif") == read_raster(tmp_path / "new.tif")) > 0.999


@pytest.mark.parametrize(("applied", "offset"), [(True, 0), (False, -0.1)])
def test_earth_search_follows_its_item(tmp_path, applied, offset):
    root, red = write_earth_search(tmp_path, applied)
    for inputs in (root, sorted(root.iterdir())):
        scene, values, _ = read_all(inputs)
        assert names(scene) == ["B02", "B03", "B04", "B08"]
        np.testing.assert_allclose(values[2], red / 10_000 + offset)


@pytest.mark.parametrize(
    ("mission", "numbers"),
    [("LT04", [1, 2, 3, 4, 5, 7]), ("LE07", [1, 2, 3, 4, 5, 7]), ("LC09", [2, 3, 4, 5, 6, 7])],
)
@pytest.mark.parametrize("form", ["folder", "tar", "gztar", "*", "*_B?.TIF"])
def test_landsat_level_2(tmp_path, mission, numbers, form):
    qa = np.full((20, 24), CLEAR_LAND, "uint16")
    qa[5, 1:9] = 1 << np.arange(8)
    root, stored = write_landsat(tmp_path, mission, qa=qa)
    inputs = root if form == "folder" else sorted(root.glob(form))
    inputs = shutil.make_archive(root, form, root) if "tar" in form else inputs
    scene, values, valid = read_all(inputs)
    assert [band.role for band in scene.bands] == ["blue", "green", "red", "nir", "swir1", "swir2"]
    np.testing.assert_allclose(values, [stored[number] * 2.75e-5 - 0.2 for number in numbers])
    assert np.flatnonzero(~valid[5]).tolist() == [0, 1, 2, 3, 4, 5]
    assert valid.sum() == 20 * 23 - 5


def test_landsat_level_1_gives_reflectance_above_the_atmosphere(tmp_path):
    mtl = "SUN_ELEVATION = 30.0\nREFLECTANCE_MULT_BAND_4 = 2.0E-05\nREFLECTANCE_ADD_BAND_4 = -0.1"
    root, stored = write_landsat(tmp_path, level="L1TP", mtl=mtl)
    scene, values, _ = read_all(root)
    assert scene.grid.transform.a == 30
    np.testing.assert_allclose(values[2], (stored[4] * 2e-5 - 0.1) * 2)


def test_an_older_mtl_goes_by_radiance(tmp_path):
    mtl = "SUN_ELEVATION = 30.0\nRADIANCE_MULT_BAND_3 = 0.01\nRADIANCE_ADD_BAND_3 = -2.0"
    root, stored = write_landsat(tmp_path, "LT05", "L1TP", mtl=mtl)
    expected = math.pi * (stored[3] * 0.01 - 2) * 0.9833**2 / (1536 * 0.5)
    np.testing.assert_allclose(read_all(root, bands="3")[1][0], expected, rtol=1e-3)


def test_a_model_matches_another_landsat_by_role(tmp_path):
    seven, eight = write_landsat(tmp_path, "LE07")[0], write_landsat(tmp_path)[0]
    assert names(opened(eight, opened(seven, bands="nir,red").bands)) == ["B5", "B4"]


def test_damaged_products_name_the_file(safe, tmp_path):
    root = shutil.copytree(safe[0], tmp_path / safe[0].name)
    packed = [shutil.make_archive(tmp_path / "p", form, root) for form in ("zip", "tar", "gztar")]
    for path in [*(tmp_path / name for name in packed), root / "MTD_MSIL2A.xml"]:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        with pytest.raises(InputError, match=f"{path.name}.*truncated"):
            read_all(root if path.suffix == ".xml" else path)


def test_a_folder_of_other_files_says_what_to_do(tmp_path):
    (tmp_path / "notes.txt").write_text("x")
    with pytest.raises(InputError, match="no Sentinel-2 or Landsat product"):
        opened(tmp_path)


def test_info_shows_bands_scaling_and_masks(safe, cli):
    code, out, _ = cli("info", safe[0], "--json")
    scene = json.loads(out)
    assert code == 0
    assert (scene["width"], scene["crs"], scene["resolution"]) == (SIDE, "EPSG:32618", [10, 10])
    assert [(b["name"], b["scale"], b["offset"]) for b in scene["bands"]] == [
        (name, 1e-4, -0.1) for name in SURFACE
    ]
    assert list(scene["unused"]) == ["B01", "B09", "SCL"]
    text = cli("info", safe[0])[1]
    assert all(part in text for part in ("96 x 96", "rededge1", "-0.1", "widened by 120 m"))
