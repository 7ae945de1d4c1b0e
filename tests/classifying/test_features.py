from collections import Counter

import numpy as np
import pytest
from rasterio.windows import Window
from skimage import color, filters
from support import SAMPLE_SCENE, read_raster, write_raster

import isoseg
from isoseg.options.fit import FEATURES
from isoseg.options.scene import SceneOptions
from isoseg.scene.featured import FeatureSet
from isoseg.scene.opening import open_scene
from isoseg.scene.raster import RasterScene

NAMES = ["blue", "green", "red", "nir"]


@pytest.fixture
def pixels():
    return read_raster(SAMPLE_SCENE, None)[[0, 1, 2, 6], :90, :300]


def featured(folder, pixels, name, **layout):
    path = write_raster(folder / "scene.tif", pixels, NAMES, nodata=0, **layout)
    return FeatureSet((name,), (0,) * 4, (4000,) * 4).added_to(open_scene(path, SceneOptions()))


def computed(folder, pixels, name):
    with featured(folder, pixels, name) as scene:
        return scene.read(Window(0, 0, *pixels.shape[:0:-1])).pixels[4:]


@pytest.mark.parametrize("name", FEATURES)
def test_no_seam_at_tile_edges(tmp_path, pixels, name):
    pixels[:, 20:45, 30:70] = 0
    whole = computed(tmp_path, pixels, name)
    with featured(tmp_path, pixels, name) as scene:
        for window in scene.grid.tiling(31, 47):
            tile, (rows, columns) = scene.read(window), window.toslices()
            valid = pixels[0, rows, columns] > 0
            assert (tile.pixels[4:, valid] == whole[:, rows, columns][:, valid]).all()


def test_a_halo_decodes_no_block_again(tmp_path, pixels, monkeypatch):
    whole, decoded, read = computed(tmp_path, pixels, "smooth"), Counter(), RasterScene.read

    def counting(self, window):
        decoded[window] += 1
        return read(self, window)

    with featured(tmp_path, pixels, "smooth", tiled=True, blockxsize=32, blockysize=32) as scene:
        monkeypatch.setattr(RasterScene, "read", counting)
        for window in scene.grid.tiling(32, 64):
            assert (scene.read(window).pixels[4:] == whole[:, *window.toslices()]).all()
        assert decoded == Counter(scene.grid.tiling(32, 32))


def test_features_equal_their_definitions(tmp_path, pixels):
    _, green, red, nir = pixels.astype(float)
    for name, expected in {
        "ndvi": [(nir - red) / (nir + red)],
        "ndwi": [(green - nir) / (green + nir)],
        "xy": np.indices(red.shape)[::-1],
        "lab": color.rgb2lab((pixels[2::-1] / 4000).clip(0, 1), channel_axis=0),
    }.items():
        np.testing.assert_allclose(computed(tmp_path, pixels, name), expected, atol=1e-4)

    gray = pixels.mean(axis=0) / 4000
    parts = [filters.gabor(gray, 0.25, theta=turn * np.pi / 4) for turn in range(4)]
    energy = np.sqrt(np.square(parts).sum(axis=(0, 1)))
    np.testing.assert_allclose(computed(tmp_path, pixels, "gabor")[0], energy, atol=1e-5)


def test_smoothing_removes_noise_and_keeps_edges(tmp_path):
    step = np.where(np.arange(60) < 30, 500, 3500) * np.ones((4, 40, 1))
    noisy = (step + np.random.default_rng(0).normal(0, 50, step.shape)).astype("uint16")
    error = computed(tmp_path, noisy, "smooth") - step
    assert error.std() < 15 and np.abs(error[:, :, 29:31].mean(axis=1)).max() < 15


@pytest.mark.parametrize("name", ["lbp", "gabor"])
def test_texture_separates_covers_of_equal_brightness(tmp_path, name):
    image = np.full((80, 160), 1000, "uint16")
    image[:, 80:] = np.random.default_rng(0).choice([950, 1050], (80, 80))
    scene = write_raster(tmp_path / "scene.tif", image)
    result = isoseg.classify(scene, tmp_path / "map.tif", classes=3, features=name)
    labels = read_raster(result.path)
    assert (labels[:, :70] == labels[0, 0]).all() and (labels[:, 90:] != labels[0, 0]).mean() > 0.95
    assert len(result.legend.bands) == 1


def test_a_feature_names_the_band_that_it_lacks(cli, tmp_path, pixels):
    scene = write_raster(tmp_path / "scene.tif", pixels)
    code, _, err = cli("classify", scene, "-o", tmp_path / "map.tif", "--features", "ndvi")
    assert code == 2 and "nir and red" in err


def test_a_model_gives_its_roles_to_unnamed_bands(tmp_path, pixels):
    named, bare = (
        write_raster(tmp_path / "a.tif", pixels, NAMES),
        write_raster(tmp_path / "b.tif", pixels),
    )
    first = isoseg.classify(named, tmp_path / "first.tif", classes=5, features="ndvi")
    second = isoseg.classify(bare, tmp_path / "second.tif", model=first.model)
    assert (read_raster(first.path) == read_raster(second.path)).all()
