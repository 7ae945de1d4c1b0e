import numpy as np
import pytest
import rasterio
from delivered import names, noise, opened, read_all
from hypothesis import given
from hypothesis import strategies as st
from rasterio.enums import ColorInterp
from scipy import ndimage
from support import patchwork, read_raster, write_raster

import isoseg
from isoseg.errors import UsageError
from isoseg.scene import fill, probing

ROWS, COLUMNS = np.indices((60, 80))
FOOTPRINT = (abs(ROWS - 30) / 40 + abs(COLUMNS - 40) / 55) < 1


@pytest.fixture(params=["whole", "patches"])
def _any_size(request, monkeypatch):
    """A large scene is probed in patches, and a small one in full."""
    if request.param == "patches":
        monkeypatch.setattr(probing, "WHOLE_VALUES", 9000)


def photograph(bands=3):
    return noise(bands, 60, 80, low=30, high=220, dtype="uint8")


def write_vrt(path, bands):
    path.write_text(f'<VRTDataset rasterXSize="80" rasterYSize="60">{bands}</VRTDataset>')
    return path


def source(name):
    return f'<SimpleSource><SourceFilename relativeToVRT="1">{name}</SourceFilename></SimpleSource>'


@pytest.mark.usefixtures("_any_size")
@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        *((0, "uint8"), (255, "uint8"), (0, "float32"), (255, "int16"), (65535, "uint16")),
        *((65535, "float64"), (-9999, "int16"), (-9999, "float32"), (-32768, "int64")),
        *((3.4e38, "float32"), (-3.4028235e38, "float32"), (-3.4e38, "float64")),
    ],
)
@pytest.mark.parametrize("bands", [1, 3, 6])
def test_a_collar_is_left_out_and_said_so(tmp_path, caplog, value, dtype, bands):
    pixels = photograph(bands).astype(dtype)
    pixels[:, ~FOOTPRINT] = value
    path = write_raster(tmp_path / "a.tif", pixels)
    assert np.array_equal(read_all(path)[2], FOOTPRINT)
    assert caplog.text.count("undeclared fill") == 1
    assert read_all(path, nodata="none")[2].all()


@pytest.mark.usefixtures("_any_size")
@pytest.mark.parametrize("value", [0, 255])
@pytest.mark.parametrize("collar", [False, True])
def test_black_and_white_in_a_photograph_stay(tmp_path, value, collar):
    pixels = photograph()
    pixels[:, 20:40, 30:50] = pixels[:, 0, 40] = pixels[:, 30, 0] = value
    expected = FOOTPRINT | (not collar)
    pixels[:, ~expected] = value
    assert np.array_equal(read_all(write_raster(tmp_path / "a.tif", pixels))[2], expected)


@pytest.mark.parametrize(("dtype", "gain", "center"), [("uint8", 1, 0), ("uint16", 257, 30)])
def test_saturated_cloud_stays_even_at_the_edge(tmp_path, dtype, gain, center):
    cloud = 400 * np.exp(-((ROWS - center) ** 2 + COLUMNS**2) / 1500)
    pixels = ((photograph(6) * 0.3 + cloud).clip(max=255) * gain).astype(dtype)
    assert (pixels == 255 * gain).all(axis=0)[:, 0].sum() > 20
    assert read_all(write_raster(tmp_path / "a.tif", pixels))[2].all()


@given(seed=st.integers(0, 999), tile=st.sampled_from([16, 32]))
def test_a_ragged_collar_is_what_flooding_from_the_edge_reaches(tmp_path, monkeypatch, seed, tile):
    monkeypatch.setattr(fill, "SCAN_VALUES", 3000)
    black = np.pad(np.random.default_rng(seed).random((58, 78)) < 0.38, 1, constant_values=True)
    layout = {"tiled": True, "blockxsize": tile, "blockysize": tile}
    path = write_raster(tmp_path / "a.tif", photograph() * ~black, **layout)
    expected = ndimage.label(black, np.ones((3, 3)))[0] != 1
    with opened(path) as scene:
        for window in scene.grid.tiling(25, 33):
            assert np.array_equal(scene.read(window).mask, expected[window.toslices()])


def test_a_collar_is_found_within_the_bounds(tmp_path):
    path = write_raster(tmp_path / "a.tif", photograph() * FOOTPRINT)
    valid = read_all(path, bounds=(400_450, 4_199_420, 400_780, 4_199_700))[2]
    assert np.array_equal(valid, FOOTPRINT[30:58, 45:78])


def test_fill_is_found_across_band_files_and_in_one_alone(tmp_path):
    height = noise(60, 80, dtype="int16")
    height[30:33, 30:50] = -9999
    files = [write_raster(tmp_path / f"{n}.tif", noise(60, 80, seed=n) * FOOTPRINT) for n in (1, 2)]
    assert np.array_equal(read_all(files)[2], FOOTPRINT)
    files = [
        write_raster(tmp_path / "a.tif", noise(60, 80)),
        write_raster(tmp_path / "h.tif", height),
    ]
    assert np.array_equal(read_all(files)[2], height != -9999)


def test_nodata_replaces_the_files_own(tmp_path):
    pixels = photograph()
    path = write_raster(tmp_path / "a.tif", pixels, nodata=50)
    assert np.array_equal(read_all(path)[2], (pixels != 50).all(axis=0))
    assert np.array_equal(read_all(path, nodata="77")[2], (pixels != 77).all(axis=0))
    assert read_all(path, nodata=-1)[2].all()


@pytest.mark.usefixtures("_any_size")
@pytest.mark.parametrize("nodata", [None, 50])
def test_alpha_is_a_mask(tmp_path, nodata):
    alpha = np.where(FOOTPRINT, 255, 0).astype("uint8")
    alpha[30, :70] = np.arange(1, 71)  # Feathered.
    path = write_raster(tmp_path / "a.tif", np.array([*photograph(), alpha]), nodata=nodata)
    scene, _, valid = read_all(path)
    assert [band.role for band in scene.bands] == ["red", "green", "blue"]
    assert np.array_equal(valid, (alpha > 0) & (photograph() != nodata).all(axis=0))
    with pytest.raises(UsageError, match="is a mask"):
        opened(path, bands="1,4")


@pytest.mark.usefixtures("_any_size")
@pytest.mark.parametrize("bands", [None, "1,2"])
def test_infrared_tagged_as_alpha_stays(tmp_path, bands):
    pixels = photograph(4)
    pixels[3, 10:30, 10:30] = 0  # Water.
    path = write_raster(tmp_path / "a.tif", pixels)
    with rasterio.open(path) as dataset:
        assert dataset.colorinterp[3] == ColorInterp.alpha
    scene, values, valid = read_all(path, bands=bands)
    assert np.array_equal(values, pixels[: 2 if bands else 4])
    assert valid.all()
    assert not any(band.role for band in scene.bands)


@pytest.mark.usefixtures("_any_size")
@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_a_band_of_codes_is_no_feature(tmp_path, caplog, dtype):
    codes = np.select([ROWS < 5, ROWS > 54], [2, 4])
    path = write_raster(tmp_path / "a.tif", np.array([*noise(2, 60, 80), codes], dtype))
    assert names(opened(path)) == ["band 1", "band 2"]
    assert "--exclude 3=2,4" in caplog.text
    assert np.array_equal(read_all(path, exclude="3=2,4")[2], codes == 0)
    assert names(opened(path, bands="1,3")) == ["band 1", "band 3"]


@pytest.mark.parametrize(("low", "high"), [(131, 137), (2, 12)])
def test_a_measurement_with_few_levels_is_a_feature(tmp_path, low, high):
    pixels = np.array([noise(60, 80), noise(60, 80, low=low, high=high)])
    assert len(opened(write_raster(tmp_path / "a.tif", pixels)).bands) == 2


def test_a_vrt_of_mixed_types_with_a_mask_for_each_band(tmp_path):
    whole, fractions = photograph(1), noise(60, 80) / 8
    write_raster(tmp_path / "a.tif", whole)
    write_raster(tmp_path / "b.tif", fractions)
    write_raster(tmp_path / "m.tif", FOOTPRINT.astype("uint8") * 255)
    mask = f'<MaskBand><VRTRasterBand dataType="Byte">{source("m.tif")}</VRTRasterBand></MaskBand>'
    path = write_vrt(
        tmp_path / "a.vrt",
        f'<VRTRasterBand dataType="Byte"><NoDataValue>-156</NoDataValue>{source("a.tif")}'
        f'</VRTRasterBand><VRTRasterBand dataType="Float32"><Scale>2</Scale><Offset>-3</Offset>'
        f"{source('b.tif')}{mask}</VRTRasterBand>",
    )
    scene, values, valid = read_all(path)
    assert np.array_equal(values, [whole[0], fractions * 2 - 3])
    assert np.array_equal(valid, FOOTPRINT)
    assert {str(tmp_path / name) for name in ("a.vrt", "a.tif", "b.tif")} <= set(scene.files)


def test_a_64_bit_nodata_value_is_exact(tmp_path):
    pixels = noise(60, 80, dtype="int64")
    pixels[3, 3], pixels[4, 4] = 2**62 + 1, 2**62
    write_raster(tmp_path / "a.tif", pixels)
    band = f'<VRTRasterBand dataType="Int64"><NoDataValue>{2**62 + 1}</NoDataValue>'
    path = write_vrt(tmp_path / "a.vrt", f"{band}{source('a.tif')}</VRTRasterBand>")
    assert np.argwhere(~read_all(path)[2]).tolist() == [[3, 3]]


@pytest.mark.parametrize(
    ("dtype", "profile"),
    [
        ("int64", {"interleave": "band"}),
        ("uint64", {"tiled": True, "blockxsize": 16, "blockysize": 16, "compress": "lzw"}),
        ("float32", {"driver": "ENVI"}),
        ("int16", {"driver": "HFA"}),
    ],
)
def test_the_same_values_give_the_same_map(tmp_path, dtype, profile):
    covers, truth = patchwork(shape=(60, 80))
    # With a duplicated band, a constant one, codes and a collar.
    pixels = np.array([*covers, covers[0], covers[0] * 0 + 700, ROWS // 25], "uint16") * FOOTPRINT
    inputs = (
        write_raster(tmp_path / "a.tif", pixels),
        write_raster(tmp_path / "b.img", pixels.astype(dtype), **profile),
    )
    for path in inputs:
        result = isoseg.classify(path, tmp_path / "map.tif", classes=4, overwrite=True)
        assert np.array_equal(read_raster(result.path), truth * FOOTPRINT)


@pytest.mark.usefixtures("_any_size")
@pytest.mark.parametrize(("bands", "value"), [(6, 0), (3, 0), (4, 65535), (6, -9999)])
def test_a_collar_is_left_out_under_a_band_of_heights(tmp_path, bands, value):
    pixels = noise(bands + 1, 60, 80, dtype="float32")
    pixels[:bands, ~FOOTPRINT] = value
    assert np.array_equal(read_all(write_raster(tmp_path / "a.tif", pixels))[2], FOOTPRINT)


def test_bands_that_are_clipped_to_zero_over_the_sea_are_no_fill(tmp_path):
    pixels = noise(4, 60, 80, dtype="int16")
    pixels[1:, :, :30] = noise(3, 60, 30, low=-20, high=5, dtype="int16").clip(0)
    pixels[1:, :10, :10] = 0
    assert read_all(write_raster(tmp_path / "a.tif", pixels))[2].all()


def test_negative_fill_counts_in_one_band_unless_that_is_dead(tmp_path):
    pixels = noise(4, 60, 80, dtype="int16")
    pixels[1] = pixels[3, 30:33, 30:50] = -9999
    assert np.array_equal(read_all(write_raster(tmp_path / "a.tif", pixels))[2], pixels[3] > 0)


@pytest.mark.usefixtures("_any_size")
@pytest.mark.parametrize("separate", [False, True])
def test_bands_that_end_early_are_fill_but_true_zeros_are_not(tmp_path, separate):
    pixels = noise(5, 60, 80)
    pixels[3] = noise(60, 80, low=0, high=60)
    pixels[4, :, 70:] = pixels[4, :, 20:24] = 0
    for band, start in enumerate([10, 13, 16, 10, 10]):
        pixels[band, :, :start] = 0
    parts = pixels if separate else [pixels]
    with opened([write_raster(tmp_path / f"{n}.tif", p) for n, p in enumerate(parts)]) as scene:
        for window in scene.grid.tiling(25, 7):
            assert np.array_equal(scene.read(window).mask, (COLUMNS >= 16)[window.toslices()])


@pytest.mark.parametrize("profile", [{"driver": "JPEG"}, {"compress": "jpeg"}])
@pytest.mark.parametrize("abrupt", [True, False])
def test_a_smeared_collar_is_fill_but_a_shadow_is_not(tmp_path, profile, abrupt):
    light = (ROWS + COLUMNS >= 45) if abrupt else ((ROWS + COLUMNS - 45) / 25).clip(0, 1)
    pixels = (noise(3, 60, 80, low=110, high=140) * light).astype("uint8")
    pixels[:, 40:56, 56:72] = 5  # A dark lake.
    valid = read_all(write_raster(tmp_path / "a.img", pixels, **profile))[2]
    assert valid[light > 0].all()
    assert valid[light == 0].mean() < 0.02 if abrupt else valid.all()
