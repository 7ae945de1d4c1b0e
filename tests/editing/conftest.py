import numpy as np
import pytest
from support import patchwork, write_raster

import isoseg


@pytest.fixture
def scene(tmp_path):
    """Six covers with enough noise for speckle, and a gap."""
    pixels = patchwork(6)[0] + np.random.default_rng(1).integers(0, 700, (3, 96, 128), "uint16")
    pixels[:, 30:41, 50:70] = 0
    return write_raster(tmp_path / "scene.tif", pixels, ["a", "b", "c"], nodata=0)


@pytest.fixture
def classified(scene, tmp_path):
    """A map of the scene, with Class 1 to Class 4."""
    return isoseg.classify(scene, tmp_path / "map.tif", classes=4).path
