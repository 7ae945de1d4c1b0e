import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare
from support import write_raster

from isoseg.options.run import RunOptions
from isoseg.options.scene import SceneOptions
from isoseg.scene.opening import open_scene
from isoseg.scene.plan import reading
from isoseg.scene.sampling import draw_sample


def sampled_places(folder, valid, size, seed=0, block=16):
    places = np.where(valid, np.arange(valid.size).reshape(valid.shape), -1).astype("int32")
    tiles = {"tiled": True, "blockxsize": block, "blockysize": block}
    path = write_raster(folder / "places.tif", places, nodata=-1, **tiles)
    with open_scene(path, SceneOptions()) as scene, reading(scene, RunOptions(8, "1M")) as pixels:
        return draw_sample(pixels, size, seed)[0].astype(int)


@given(
    share=st.sampled_from([0.01, 0.3, 1]),
    size=st.integers(1, 3000),
    seed=st.integers(0, 99),
    block=st.sampled_from([16, 64, 256]),
)
def test_the_sample_is_the_valid_pixels_with_the_smallest_keys(tmp_path, share, size, seed, block):
    valid = np.random.default_rng(seed).random((170, 210)) < share
    rows, columns = (
        np.random.PCG64((seed, 0, axis)).random_raw(length) >> 32
        for axis, length in enumerate(valid.shape)
    )
    keys = ((rows[:, None] + columns) % 2**32).ravel()
    found = sampled_places(tmp_path, valid, size, seed, block)
    assert valid.ravel()[found].all() and len(set(found)) == len(found)
    assert keys[found].tolist() == sorted(keys[valid.ravel()])[:size]


def test_the_sample_is_spread_evenly(tmp_path):
    rows, columns = np.divmod(sampled_places(tmp_path, np.ones((600, 600), bool), 5000), 600)
    assert chisquare(np.bincount(rows // 50 * 12 + columns // 50)).pvalue > 0.001
