import json
from xml.etree.ElementTree import fromstring, parse

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from skimage.color import rgb2lab
from support import SAMPLE_SCENE, UTM, patchwork, read_legend, read_raster, write_raster

import isoseg
from isoseg.classmap.colors import distinct_colors


@pytest.fixture(scope="module")
def real():
    """Real pixels of four bands, with a gap."""
    pixels = read_raster(SAMPLE_SCENE, None)[[0, 1, 2, 6], :300, :333]
    pixels[2, 40:90, 100:220] = 0
    return pixels


def classify(folder, pixels, profile=None, **options):
    scene = write_raster(folder / "scene.tif", pixels, **{"nodata": 0, **(profile or {})})
    return isoseg.classify(scene, folder / "map.tif", **{"classes": 8, "overwrite": True} | options)


def brute_force(pixels, model_path):
    """(pixel, class) distances in float64, from the model file alone."""
    model = json.loads(model_path.read_text())
    origin, spread = (np.array(model["scaling"][name]) for name in ("origin", "spread"))
    rows = pixels.reshape(len(pixels), -1).T.astype("float64")
    return cdist((rows - origin) / spread, (np.array(model["centers"]) - origin) / spread)


@pytest.mark.parametrize(
    ("dtype", "offset"), [("uint16", 0), ("uint32", 4e9), ("float64", 1e13), ("int64", -1e14)]
)
def test_labels_equal_brute_force(tmp_path, real, dtype, offset):
    pixels = (real + offset).astype(dtype)
    labels = read_raster(classify(tmp_path, pixels, {"nodata": offset}).path).ravel()
    valid = (real != 0).all(axis=0).ravel()
    assert ((labels > 0) == valid).all()
    distances = brute_force(pixels, tmp_path / "map.model.json")[valid]
    chosen = distances[np.arange(valid.sum()), labels[valid] - 1]
    np.testing.assert_allclose(chosen, distances.min(axis=1), rtol=1e-5)


@pytest.mark.parametrize(
    "options",
    [{}, {"classifier": "maxlik", "pca": 3}, {"refine": 2, "scaling": "unit"}],
    ids=str,
)
def test_the_map_does_not_depend_on_layout_or_resources(tmp_path, real, options):
    options = {"sample_size": 3000, **options}
    expected = read_raster(classify(tmp_path, real, **options).path)
    legend = read_legend(tmp_path / "map.tif")
    tiles = {"tiled": True, "blockxsize": 48, "blockysize": 16}
    for dtype, profile, run in [
        ("uint16", {"blockysize": 1, "compress": "lzw"}, {"threads": 3, "memory": "1M"}),
        ("int32", {**tiles, "interleave": "band"}, {"threads": 1, "memory": "1M"}),
        ("float32", {**tiles, "compress": "zstd"}, {"threads": 5, "memory": "2M"}),
        ("float64", {}, {"threads": 2}),
    ]:
        found = classify(tmp_path, real.astype(dtype), profile, **options, **run)
        assert (read_raster(found.path) == expected).all(), dtype
        assert [row["pixels"] for row in read_legend(found.path)] == [r["pixels"] for r in legend]


@given(seed=st.integers(0, 1000), classes=st.integers(2, 9), bands=st.integers(1, 5))
def test_distinct_covers_are_found_and_numbered_by_brightness(tmp_path, seed, classes, bands):
    pixels, truth = patchwork(classes, bands, seed=seed)
    assert (read_raster(classify(tmp_path, pixels, classes=None).path) == truth).all()


def test_the_legend_describes_the_whole_map(tmp_path, real):
    result = classify(tmp_path, real, {"names": ["b", "g", "r", "n"]}, sample_size=500)
    labels, rows = read_raster(result.path), read_legend(result.path)
    assert ",".join(rows[0]).startswith("value,name,color,pixels,percent,area_ha,b_mean,b_std,g_")
    assert [int(row["value"]) for row in rows] == list(range(1, 9))
    for row in rows:
        members = real[3][labels == int(row["value"])]
        assert int(row["pixels"]) == members.size
        assert float(row["percent"]) == pytest.approx(100 * members.size / (labels > 0).sum())
        assert float(row["area_ha"]) == pytest.approx(members.size / 100, 0.002)
        assert float(row["n_mean"]) == pytest.approx(members.mean())
        assert float(row["n_std"]) == pytest.approx(members.std())


def test_spectra_of_a_large_map_come_from_evenly_spaced_rows(tmp_path, real, monkeypatch):
    monkeypatch.setattr("isoseg.model.statistics.EXACT_PIXELS", 15_000)
    result = classify(tmp_path, real, {"blockysize": 5}, memory="1M", sample_size=500)
    labels = read_raster(result.path)
    for row in result.legend.rows:
        assert row.pixels == (labels == row.value).sum()
        assert row.mean[3] == pytest.approx(real[3, ::7][labels[::7] == row.value].mean())


def test_the_geotiff_and_its_styles(tmp_path, real):
    result = classify(tmp_path, real)
    rows = result.legend.rows
    with rasterio.open(result.path) as dataset:
        assert (dataset.dtypes, dataset.nodata, dataset.shape) == (("uint8",), 0, real.shape[1:])
        assert (dataset.crs, dataset.transform) == (UTM["crs"], UTM["transform"])
        assert dataset.profile["tiled"] and dataset.profile["compress"] == "deflate"
        assert [dataset.colormap(1)[row.value][:3] for row in rows] == [row.rgb for row in rows]
    entries = parse(tmp_path / "map.qml").iter("paletteEntry")
    styled = [(int(e.get("value")), e.get("label"), e.get("color")) for e in entries]
    assert styled == [(row.value, row.name, row.color) for row in rows]

    # What GDAL copies into a VRT is what it understood of the .aux.xml.
    rasterio.shutil.copy(result.path, tmp_path / "copy.vrt", driver="VRT")
    copy = fromstring((tmp_path / "copy.vrt").read_text())
    assert [item.text for item in copy.iter("Category")][1:] == [row.name for row in rows]
    assert [float(cells[3].text) for cells in copy.iter("Row")] == [row.pixels for row in rows]


def test_colors_are_easy_to_tell_apart():
    rgb = np.array([list(bytes.fromhex(color[1:])) for color in distinct_colors(25)]) / 255
    assert pdist(rgb2lab(rgb)).min() > 12
    assert len(set(distinct_colors(255))) == 255


def test_cloud_optimized_output_and_creation_options(tmp_path):
    cogeo = pytest.importorskip("rio_cogeo")
    pixels, truth = patchwork(shape=(1100, 700))
    result = classify(tmp_path, pixels, classes=4, cog=True, co=["COMPRESS=LZW"])
    assert cogeo.cog_validate(result.path, strict=True, quiet=True)[0]
    with rasterio.open(result.path) as dataset:
        assert dataset.overviews(1) and dataset.profile["compress"] == "lzw"
        assert (dataset.read(1) == truth).all()
    result = classify(tmp_path, pixels, classes=4, co={"tiled": "no", "blockysize": 7})
    with rasterio.open(result.path) as dataset:
        assert dataset.block_shapes == [(7, 700)] and (dataset.read(1) == truth).all()


@pytest.mark.parametrize(
    "options",
    [[], ["--classifier", "maxlik", "--clip", 1, "--pca", 3], ["--features", "smooth,xy"]],
)
def test_a_saved_model_reproduces_the_map(cli, tmp_path, real, options):
    scene = write_raster(tmp_path / "scene.tif", real, nodata=0)
    assert cli("classify", scene, "-o", tmp_path / "a.tif", "-k", 7, *options)[0] == 0
    assert cli("fit", scene, "-o", tmp_path / "fit.json", "-k", 7, *options)[0] == 0
    assert (tmp_path / "fit.json").read_text() == (tmp_path / "a.model.json").read_text()
    assert [path.name for path in tmp_path.glob("fit*")] == ["fit.json"]
    assert (
        cli("classify", scene, "-o", tmp_path / "b.tif", "--model", tmp_path / "fit.json")[0] == 0
    )
    assert (read_raster(tmp_path / "a.tif") == read_raster(tmp_path / "b.tif")).all()


def test_a_model_can_start_another_fit(tmp_path, real):
    first = classify(tmp_path, real)
    model = isoseg.fit(tmp_path / "scene.tif", classes=8, init=tmp_path / "map.model.json")
    np.testing.assert_allclose(model.history[0].centers, first.model.classifier.centers, rtol=0.01)


@pytest.mark.parametrize("factor", [1e-4, 10])
def test_a_model_refuses_a_scene_in_other_units(cli, tmp_path, real, factor):
    classify(tmp_path, real)
    other = write_raster(tmp_path / "other.tif", real * factor, nodata=0)
    command = "classify", other, "-o", tmp_path / "b.tif", "--model", tmp_path / "map.model.json"
    code, _, err = cli(*command)
    assert code == 1 and "does not fit" in err and "--force" in err
    assert not list(tmp_path.glob("b.*"))
    assert cli(*command, "--force")[0] == 0


def test_refining_is_a_kmeans_step_over_every_pixel(tmp_path, real):
    before = read_raster(classify(tmp_path, real, sample_size=400).path)
    after = classify(tmp_path, real, sample_size=400, refine=1).model.classifier.centers
    means = [real[:, before == value].mean(axis=1) for value in range(1, 9)]
    np.testing.assert_allclose(sorted(after.tolist(), key=sum), sorted(means, key=sum), atol=0.02)


def test_confidence_compares_the_two_nearest_centers(tmp_path, real):
    classify(tmp_path, real, confidence=tmp_path / "sure.tif")
    found, valid = read_raster(tmp_path / "sure.tif").ravel(), (real != 0).all(axis=0).ravel()
    ranked = np.sort(brute_force(real, tmp_path / "map.model.json"), axis=1)[valid]
    np.testing.assert_allclose(found[valid], 100 * (1 - ranked[:, 0] / ranked[:, 1]), atol=0.501)
    assert (found[~valid] == 255).all()


def test_too_few_distinct_values_are_reported(cli, tmp_path):
    scene = write_raster(tmp_path / "flat.tif", np.tile([[10, 20, 90]], (30, 10)).astype("uint8"))
    code, out, err = cli("classify", scene, "-o", tmp_path / "map.tif", "-k", 10, "--json")
    assert code == 0 and "only 3 distinct" in err
    assert [row["pixels"] for row in json.loads(out)["classes"]] == [300] * 3
