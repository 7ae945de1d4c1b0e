"""The floor: start up as any numba program must, and decode the inputs once.  Usage: FILE..."""

import sys

import numba  # noqa: F401
import rasterio

with rasterio.Env(GDAL_NUM_THREADS="ALL_CPUS"):
    for path in sys.argv[1:]:
        with rasterio.open(path) as dataset:
            dataset.read()
