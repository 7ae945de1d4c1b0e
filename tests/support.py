"""Small rasters for tests, and readers for what isoseg writes."""

import csv
import sys
from pathlib import Path

import numpy as np
import rasterio
from rasterio import Affine

ROOT = Path(__file__).parent.parent
SAMPLE_SCENE = ROOT / "data" / "virginia.tif"
COMMAND = [sys.executable, "-m", "isoseg"]
UTM = {"crs": "EPSG:32618", "transform": Affine(10, 0, 400_000, 0, -10, 4_200_000)}


def write_raster(path, pixels, names=None, **profile):
    """(band, row, column) or (row, column) pixels, as a GeoTIFF with 10 m pixels by default."""
    pixels = np.asarray(pixels)
    pixels = pixels[None] if pixels.ndim == 2 else pixels
    count, height, width = pixels.shape
    size = {"count": count, "height": height, "width": width, "dtype": pixels.dtype}
    with rasterio.open(path, "w", **{"driver": "GTiff", **UTM, **size, **profile}) as dataset:
        dataset.write(pixels)
        if names:
            dataset.descriptions = names
    return Path(path)


def read_raster(path, band=1):
    """One band, or all of them for `band=None`."""
    with rasterio.open(path) as dataset:
        return dataset.read(band)


def read_legend(map_path):
    with Path(map_path).with_suffix(".legend.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def patchwork(classes=4, bands=3, shape=(96, 128), seed=0):
    """uint16 pixels of distinct covers in 8 x 8 patches, and their classes by brightness."""
    random = np.random.default_rng(seed)
    patches = random.integers(classes, size=(-(-shape[0] // 8), -(-shape[1] // 8)))
    truth = np.kron(patches, np.ones((8, 8), int))[: shape[0], : shape[1]]
    means = 500 + 600 * np.arange(classes) + random.uniform(0, 200, (bands, classes))
    pixels = means[:, truth] + random.normal(0, 20, (bands, *shape))
    return pixels.round().astype("uint16"), (truth + 1).astype("uint8")
