from types import SimpleNamespace

import numpy as np
import pytest
import rasterio
from hypothesis import given
from hypothesis import strategies as st
from support import UTM, patchwork, read_raster, write_raster

import isoseg
from isoseg.errors import ModelError, UsageError

rioxarray = pytest.importorskip("rioxarray")
dask = pytest.importorskip("dask")
xarray = pytest.importorskip("xarray")

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning:rioxarray")

NAMES = ["blue", "green", "red", "nir"]


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    pixels, _ = patchwork(bands=4)
    pixels += np.random.default_rng(0).integers(600, size=pixels.shape, dtype="uint16")
    pixels[2, 20:40, 30:50] = 9
    return write_raster(tmp_path_factory.mktemp("arrays") / "scene.tif", pixels, NAMES, nodata=9)


@pytest.fixture(scope="module")
def mapped(scene):
    return isoseg.classify(scene, scene.with_name("map.tif"), classes=5, features="gabor,xy,ndvi")


@pytest.mark.parametrize(
    "opening", [{}, {"masked": True}, {"chunks": {"band": 1, "x": 50, "y": 40}}]
)
def test_an_array_gives_the_files_model_and_map(scene, mapped, tmp_path, opening):
    data = rioxarray.open_rasterio(scene, **opening)
    model = isoseg.fit(data, tmp_path / "model.json", classes=5, features="gabor,xy,ndvi")
    assert np.array_equal(model.classifier.centers, mapped.model.classifier.centers)
    assert model.classes == mapped.model.classes
    classes = isoseg.load_model(tmp_path / "model.json").predict(data)
    assert classes.dims == ("y", "x") and classes.x.equals(data.x) and classes.y.equals(data.y)
    assert (classes.chunks is None) == (data.chunks is None)
    classes.rio.to_raster(tmp_path / "classes.tif")
    with rasterio.open(tmp_path / "classes.tif") as saved:
        assert (saved.crs, saved.transform, saved.nodata) == (UTM["crs"], UTM["transform"], 0)
        assert np.array_equal(saved.read(1), read_raster(mapped.path))


@given(st.integers(1, 100), st.integers(1, 130))
def test_chunks_do_not_show(scene, mapped, rows, columns):
    data = rioxarray.open_rasterio(scene).load().chunk(y=rows, x=columns)
    assert np.array_equal(mapped.model.predict(data), read_raster(mapped.path))


def test_nothing_is_computed_until_asked(scene, mapped):
    data = rioxarray.open_rasterio(scene, chunks=40)
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("computed")):
        assert mapped.model.predict(data).dtype == np.uint8


def test_the_forms_of_other_libraries(scene, mapped):
    data, expected = rioxarray.open_rasterio(scene, masked=True).load(), read_raster(mapped.path)
    stack = xarray.DataArray(  # As from stackstac.
        data.values[None, ::-1].astype(float),
        {"time": [0], "band": NAMES[::-1], "y": data.y.values, "x": data.x.values, "epsg": 32618},
        ("time", "band", "y", "x"),
        attrs={"crs": "epsg:32618"},
    )
    found = mapped.model.predict(stack.chunk(band=1))
    assert np.array_equal(found, expected) and found.rio.crs == UTM["crs"]
    plain = read_raster(scene, None)
    loaded = xarray.Dataset(  # As from odc-stac.
        {n: (("y", "x"), band, {"nodata": 9}) for n, band in zip(NAMES, plain, strict=True)}
    )
    turned, picked = data.transpose("y", "x", "band"), data.sel(band=[4, 3, 2, 1])
    for other in loaded, turned, picked, np.ma.masked_equal(plain, 9):
        assert np.array_equal(mapped.model.predict(other), expected)
    assert np.array_equal(mapped.model.predict(plain, nodata=9), expected)


def test_cleaning_is_applied_or_refused(scene, tmp_path):
    cleaning = {"segments": "25px", "majority": 3, "min_area": "0.5ha"}
    result = isoseg.classify(scene, tmp_path / "map.tif", classes=5, **cleaning)
    data = rioxarray.open_rasterio(scene)
    assert np.array_equal(result.model.predict(data), read_raster(result.path))
    with pytest.raises(UsageError, match="compute"):
        result.model.predict(data.chunk())


def test_undeclared_fill_is_no_class():
    pixels, truth = patchwork()
    pixels[:, :, :30] = truth[:, :30] = 0
    assert np.array_equal(isoseg.fit(pixels, classes=4).predict(pixels), truth)


def test_what_does_not_fit_is_refused(scene):
    data = rioxarray.open_rasterio(scene, masked=True)
    model = isoseg.fit(data, classes=4)
    for wrong in data / 10_000, (data / 10_000).chunk(), data[:3]:
        with pytest.raises(ModelError):
            model.predict(wrong).compute()
    assert model.predict(data / 10_000, force=True).max() == 1
    with pytest.raises(UsageError, match="choose a date"):
        isoseg.fit(data.expand_dims(time=2))
    with pytest.raises(UsageError, match="is for files"):
        isoseg.fit(data, bounds="0,0,1,1")


@pytest.mark.filterwarnings("ignore:.* differ across bands")
def test_names_and_scales_follow_their_bands(tmp_path):
    path = write_raster(tmp_path / "scaled.tif", patchwork(bands=4)[0], NAMES)
    with rasterio.open(path, "r+") as dataset:
        dataset.scales, dataset.offsets = [1e-4, 2e-4, 3e-4, 4e-4], [0, -0.1, 0.1, 0.2]
    data = rioxarray.open_rasterio(path)
    variables = rioxarray.open_rasterio(path, band_as_variable=True)
    forms = {"1,2,3,4": variables, "4,3,2,1": data[::-1], "2,4": data.sel(band=[2, 4])}
    for bands, form in forms.items():
        found, expected = isoseg.fit(form, classes=4), isoseg.fit(path, classes=4, bands=bands)
        assert [band.name for band in found.bands] == [band.name for band in expected.bands]
        assert np.allclose(found.classifier.centers, expected.classifier.centers)


def test_corner_coordinates_are_kept_and_pointed_out(scene, mapped, caplog):
    centers = rioxarray.open_rasterio(scene)[:, 7:, 3:]
    centers.attrs["spec"] = SimpleNamespace(transform=UTM["transform"])  # As from stackstac.
    mapped.model.predict(centers, force=True)
    assert "xy_coords" not in caplog.text
    corners = centers.assign_coords(x=centers.x - 5, y=centers.y + 5)
    assert np.array_equal(mapped.model.predict(corners, force=True).x, corners.x)
    assert "xy_coords" in caplog.text
