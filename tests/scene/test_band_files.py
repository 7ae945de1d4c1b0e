import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import rasterio
from delivered import enlarged, names, noise, north_up, opened, read_all
from hypothesis import given
from hypothesis import strategies as st
from rasterio import Affine
from rasterio.warp import reproject, transform
from rasterio.windows import Window
from support import write_raster

from isoseg.errors import InputError, ModelError, UsageError
from isoseg.scene import aligning
from isoseg.scene.featured import FeatureSet
from isoseg.scene.sensors import roles_of

DEGREES = {"crs": "EPSG:4326", "transform": north_up(0.0004, -76.15, 37.95)}
GRIDS = {
    "coarser": {"transform": north_up(30, 399_970, 4_200_040)},
    "odd": {"transform": north_up(23.7, 399_991, 4_200_013)},
    "south up": {"transform": Affine(20, 0, 400_000, 0, 20, 4_196_000)},
    "rotated": {"transform": north_up(40, 398_000, 4_200_900) @ Affine.rotation(10)},
    "degrees": DEGREES,
}


def test_files_are_cut_to_their_common_extent_on_the_finest_grid(tmp_path):
    fine, coarse = noise(40, 60), noise(20, 20, seed=1, dtype="float32")
    files = [
        write_raster(tmp_path / "x_swir1.tif", coarse, transform=north_up(20, 400_100, 4_199_940)),
        write_raster(tmp_path / "x_red.tif", fine),
    ]
    scene, values, valid = read_all(files)
    assert [band.role for band in scene.bands] == ["swir1", "red"]
    assert scene.grid.transform == north_up(10, 400_100, 4_199_940)
    assert valid.all()
    assert np.array_equal(values, [enlarged(coarse, 2)[:34], fine[6:, 10:50]])


@pytest.mark.parametrize("kind", GRIDS)
def test_alignment_agrees_with_gdal(tmp_path, kind):
    base = write_raster(tmp_path / "a.tif", noise(520, 530))
    other = write_raster(tmp_path / "b.tif", noise(200, 200, seed=1), **GRIDS[kind])
    scene, values, valid = read_all([base, other])
    expected = np.zeros(valid.shape, "uint16")
    with rasterio.open(other) as dataset:
        place = {"dst_transform": scene.grid.transform, "dst_crs": scene.grid.crs}
        reproject(rasterio.band(dataset, 1), expected, **place)
    assert valid.mean() > 0.9
    # GDAL approximates a reprojection, to an eighth of a pixel.
    assert np.mean(np.where(valid, values[1], 0) == expected) > (
        0.95 if kind == "degrees" else 0.999
    )


def test_reprojection_picks_the_pixel_under_each_center(tmp_path):
    numbered = np.arange(1, 400 * 400 + 1, dtype="uint32").reshape(400, 400)
    files = [
        write_raster(tmp_path / "a.tif", noise(520, 530)),
        write_raster(tmp_path / "b.tif", numbered, **DEGREES),
    ]
    scene, values, _ = read_all(files)
    rows, columns = np.random.default_rng(0).integers(500, size=(2, 2000))
    places = transform(
        scene.grid.crs, "EPSG:4326", *scene.grid.transform @ (columns + 0.5, rows + 0.5)
    )
    x, y = np.floor(~DEGREES["transform"] @ np.array(places)).astype(int)
    assert np.mean(values[1, rows, columns] == numbered[y, x]) > 0.998


@pytest.fixture(scope="module", params=[None, 7, 26, 100])
def mixed(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    files = [write_raster(folder / "a.tif", noise(2, 420, 380, low=1, high=90), nodata=1)]
    files += [write_raster(folder / f"{k}.tif", noise(200, 200), **g) for k, g in GRIDS.items()]
    with pickle.loads(pickle.dumps(opened(files, resolution=request.param))) as scene:
        yield scene, scene.read(Window(0, 0, scene.grid.width, scene.grid.height))


@given(data=st.data())
def test_any_window_gives_the_same_values(mixed, data):
    scene, whole = mixed
    top, left = (data.draw(st.integers(0, size - 1)) for size in whole.mask.shape)
    height = data.draw(st.integers(1, scene.grid.height - top))
    window = Window(left, top, data.draw(st.integers(1, scene.grid.width - left)), height)
    tile = scene.read(window)
    assert tile.pixels.flags.c_contiguous
    assert np.array_equal(tile.mask, whole.mask[window.toslices()])
    assert np.array_equal(tile.pixels, whole.pixels[:, *window.toslices()])


def test_threads_and_small_parts_change_nothing(mixed, monkeypatch):
    scene, whole = mixed
    monkeypatch.setattr(aligning, "PART_VALUES", 5000)
    windows = list(scene.grid.tiling(70, 90))
    with ThreadPoolExecutor(4) as pool:
        for window, tile in zip(windows, pool.map(scene.read, windows), strict=True):
            assert np.array_equal(tile.pixels, whole.pixels[:, *window.toslices()])


def test_a_coarser_resolution_averages_the_valid_pixels(tmp_path):
    pixels = noise(30, 30)
    pixels[0, 0], pixels[3:5, :3] = 1, 1
    _, values, valid = read_all(write_raster(tmp_path / "a.tif", pixels, nodata=1), resolution=30)
    expected = np.ma.masked_equal(pixels, 1).reshape(10, 3, 10, 3).mean((1, 3))
    assert np.argwhere(~valid).tolist() == [[1, 0]]
    np.testing.assert_allclose(values[0][valid], expected[valid], rtol=1e-6)


def test_files_that_cannot_be_aligned_say_why(tmp_path):
    first = write_raster(tmp_path / "a.tif", noise(9, 9))
    far = write_raster(tmp_path / "far.tif", noise(9, 9), transform=north_up(10, 0, 0))
    loose = write_raster(tmp_path / "loose.tif", noise(5, 5), transform=None, crs=None)
    with pytest.raises(InputError, match=r"far\.tif does not overlap"):
        opened([first, far])
    with pytest.raises(InputError, match=r"loose\.tif.*no geotransform"):
        opened([first, loose])


def test_names_are_unique_and_sidecars_are_skipped(tmp_path):
    write_raster(tmp_path / "may.tif", noise(3, 9, 9), ["red", "nir", "nir"])
    write_raster(tmp_path / "x.bil", noise(2, 9, 9), driver="ENVI")
    scene = opened(sorted(tmp_path.iterdir()))
    assert names(scene) == ["red may", "nir may", "nir may (2)", "band 1 x", "band 2 x"]
    assert [band.role for band in scene.bands] == ["red", "nir", "nir", None, None]


@pytest.mark.parametrize(
    ("descriptions", "roles"),
    [
        (["B02", "B03", "B11"], ["blue", "green", "swir1"]),
        (["B4", "B8A"], ["red", "nir2"]),
        (["B4 nir", "Red edge 1", "SWIR 2", "swir16"], ["nir", "rededge1", "swir2", "swir1"]),
        (["B4", "B8", "B12"], ["red", "nir", "swir2"]),
        ([f"B0{number}" for number in range(1, 9)], [None] * 8),
        (["B2", "B3", "B4", "B5"], [None] * 4),
        (["B04", "B05", "B10", "B11"], [None] * 4),
        (["B02", "B08", "B12", "B40"], [None] * 4),
        (["red/nir", "infrared", "swir"], [None] * 3),
    ],
)
def test_roles_are_never_guessed(descriptions, roles):
    assert roles_of(descriptions) == roles


def test_a_plain_stack_takes_roles_from_the_options(tmp_path):
    pixels = noise(6, 12, 12)
    path = write_raster(tmp_path / "a.tif", pixels)
    assert np.array_equal(read_all(path, sensor="Landsat-8", bands="red,B6")[1], pixels[[2, 4]])
    assert np.array_equal(
        read_all(path, band_names="a,nir,b,c,d,red", bands="red,nir")[1], pixels[[5, 1]]
    )
    for options, message in [
        ({"bands": "red"}, "--sensor or --band-names"),
        ({"sensor": "rgbn"}, "4 bands, not 6"),
        ({"sensor": "spot"}, "expected one of"),
        ({"band_names": "a,b"}, "2 names for 6 bands"),
    ]:
        with pytest.raises(UsageError, match=message):
            opened(path, **options)


def test_a_model_finds_its_bands_or_refuses(tmp_path):
    def stack(*descriptions, count=None):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.tif"
        return write_raster(path, noise(count or len(descriptions), 9, 9), descriptions)

    named = opened(stack("B4 red", "B5 nir", "slope")).bands
    assert names(opened(stack("slope", "x", "NIR", "red"), named)) == ["red", "NIR", "slope"]
    assert names(opened(stack(count=3), named)) == ["band 1", "band 2", "band 3"]
    assert names(opened(stack(count=5), named, bands="5,1,2")) == ["band 5", "band 1", "band 2"]
    picked = opened(stack(count=5), bands="4,2").bands
    assert names(opened(stack(count=5), picked)) == ["band 4", "band 2"]
    assert names(opened(stack(count=5), picked, bands="2,4")) == ["band 2", "band 4"]
    for other, like in [
        (stack("red", "green", "slope"), named),
        (stack("red", "nir", "height"), named),
        (stack(count=4), named),
        (stack(count=4), opened(stack(count=3)).bands),
        (stack(count=2), opened(stack(count=3)).bands),
    ]:
        with pytest.raises(ModelError, match="does not have the model's bands"):
            opened(other, like)


@pytest.mark.parametrize("last", ["B11", "B08"])
def test_indices_use_the_narrow_infrared_only_for_want_of_the_wide(tmp_path, last):
    pixels = noise(4, 20, 30, dtype="float32")
    path = write_raster(tmp_path / "a.tif", pixels, ["B03", "B04", "B8A", last])
    green, red, nir = pixels[[0, 1, 3 if last == "B08" else 2]]
    with FeatureSet(("ndvi", "ndwi")).added_to(opened(path)) as scene:
        found = scene.read(Window(0, 0, 30, 20)).pixels[4:]
    expected = [(nir - red) / (nir + red), (green - nir) / (green + nir)]
    assert np.allclose(found, expected, atol=1e-6)
