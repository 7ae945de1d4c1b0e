import numpy as np
import pytest
from support import SAMPLE_SCENE, patchwork, read_raster, write_raster

import isoseg
from isoseg.post import segments


def test_segments_remove_speckle_and_keep_edges_and_gaps(tmp_path):
    pixels, truth = patchwork(2, shape=(24, 24))
    pixels, truth = (array.repeat(4, -1).repeat(4, -2) for array in (pixels, truth))
    pixels = pixels + np.random.default_rng(0).integers(0, 1100, pixels.shape, "uint16")
    pixels[:, 13:29, 40:47], truth[13:29, 40:47] = 0, 0
    scene = write_raster(tmp_path / "scene.tif", pixels, nodata=0)
    plain = read_raster(isoseg.classify(scene, tmp_path / "a.tif", classes=2).path)
    labels = read_raster(isoseg.classify(scene, tmp_path / "b.tif", classes=2, segments=50).path)
    assert ((labels == 0) == (truth == 0)).all()
    assert (labels != truth).mean() < (plain != truth).mean() / 2


def test_tiles_find_the_superpixels_of_the_whole_scene(tmp_path, monkeypatch):
    first = isoseg.classify(SAMPLE_SCENE, tmp_path / "whole.tif", classes=8, segments="0.5ha")
    monkeypatch.setattr(segments, "TILE_SIDE", 200)
    tiled = isoseg.classify(SAMPLE_SCENE, tmp_path / "tiled.tif", model=first.model)
    differs = read_raster(first.path) != read_raster(tiled.path)
    seams = [195, 196, 391, 392]
    assert max(differs.mean(), differs[seams].mean(), differs[:, seams].mean()) < 0.005


def test_each_superpixel_takes_its_commonest_class():
    labels = np.array([[1, 2, 2, 3, 1, 0, 0, 4]], "uint8")
    superpixels = np.array([[1, 1, 1, 2, 2, 3, 3, 3]])
    assert segments._commonest(labels, superpixels).tolist() == [[2, 2, 2, 1, 1, 0, 0, 4]]


@pytest.mark.parametrize("shape", [(1, 40), (3, 2)])
def test_a_scene_smaller_than_a_superpixel(tmp_path, shape):
    scene = write_raster(tmp_path / "s.tif", patchwork(bands=1, shape=shape)[0])
    result = isoseg.classify(scene, tmp_path / "m.tif", classes=2, segments=2500)
    assert len(np.unique(read_raster(result.path))) == 1


def test_a_size_out_of_range(cli, scene, tmp_path):
    code, _, err = cli("classify", scene, "-o", tmp_path / "m.tif", "--segments", "200ha")
    assert code == 2
    assert "not 20,000" in err
