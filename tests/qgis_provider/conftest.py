import os
from pathlib import Path

import pytest
from qgis_provider.offscreen import Qgis
from support import patchwork, write_raster

import isoseg


@pytest.fixture(scope="session")
def qgis(tmp_path_factory):
    if not (prefix := os.environ.get("ISOSEG_QGIS")):
        pytest.skip("ISOSEG_QGIS does not name the prefix of a QGIS")
    return Qgis(Path(prefix), tmp_path_factory.mktemp("qgis"))


@pytest.fixture(scope="session")
def scene(tmp_path_factory):
    """128 x 96 pixels of four covers, with nodata in the top left corner."""
    pixels, _ = patchwork()
    pixels[:, :8, :8] = 0
    return write_raster(tmp_path_factory.mktemp("scene") / "scène 1.tif", pixels, nodata=0)


@pytest.fixture(scope="session")
def class_map(scene):
    return isoseg.classify(scene, scene.with_name("map.tif"), classes=4).path
