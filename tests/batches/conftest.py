import numpy as np
import pytest
from rasterio import Affine
from support import patchwork, write_raster


@pytest.fixture
def region(tmp_path):
    """A scene, its true classes, and its four tiles, which leave no cover to one alone."""
    pixels, truth = patchwork(classes=4, shape=(128, 192))
    whole = write_raster(tmp_path / "whole.tif", pixels)
    (tmp_path / "tiles").mkdir()
    tiles = {}
    for name, top, left in ("nw", 0, 0), ("ne", 0, 96), ("sw", 64, 0), ("se", 64, 96):
        part = np.s_[top : top + 64, left : left + 96]
        transform = Affine(10, 0, 400_000 + 10 * left, 0, -10, 4_200_000 - 10 * top)
        write_raster(tmp_path / "tiles" / f"{name}.tif", pixels[:, *part], transform=transform)
        tiles[name] = truth[part]
    return whole, truth, tiles


@pytest.fixture
def run(cli, region, tmp_path):
    """Runs a batch of the region's tiles into `out`, expanding the glob itself."""
    return lambda *more: cli("batch", tmp_path / "tiles" / "*", "-o", tmp_path / "out", *more)
