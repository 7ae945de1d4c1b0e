"""Benchmark scenes: real imagery mirrored out to size, so it keeps real spectra and compression."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
from rasterio import Affine
from rasterio.windows import Window

BLOCK = 512
VIRGINIA = "scenes/virginia_sentinel2.tif"


@dataclass(frozen=True)
class Recipe:
    name: str
    size: int
    source: str = VIRGINIA
    bands: tuple[int, ...] | None = (1, 2, 3, 7)
    dtype: str = "uint16"
    compress: str = "deflate"
    """A GeoTIFF codec, none, or jp2."""
    strips: bool = False
    valid_share: float = 1.0
    step: int = 1
    """Every so-many-th pixel is kept, for a coarser band of the same ground."""

    def build(self, data: Path, scratch: Path) -> Path:
        path = scratch / self.name
        if not path.exists():
            unfinished = scratch / "unfinished.tif"
            self._write(data / self.source, unfinished)
            if self.compress == "jp2":
                lossless = {"quality": 100, "reversible": True, "blockxsize": 1024}
                rasterio.shutil.copy(unfinished, path, "JP2OpenJPEG", **lossless, blockysize=1024)
                unfinished.unlink()
            else:
                unfinished.rename(path)
        return path

    def _write(self, source_path: Path, path: Path) -> None:
        with rasterio.open(source_path) as source:
            bands = self.bands or source.indexes
            pixels, names = source.read(bands), [source.descriptions[b - 1] for b in bands]
            place = {"crs": source.crs, "transform": source.transform @ Affine.scale(self.step)}
            nodata = source.nodata
        if self.dtype == "uint8":
            pixels = (pixels // 16).clip(1, 255)
        pixels, side = pixels.astype(self.dtype), self.size // self.step

        profile = {"driver": "GTiff", "width": side, "height": side, "count": len(bands), **place}
        profile |= {"dtype": self.dtype, "nodata": nodata, "interleave": "pixel"}
        profile |= {"bigtiff": "if_safer", "num_threads": "all_cpus"}
        tiles = {"tiled": True, "blockxsize": BLOCK, "blockysize": BLOCK}
        profile |= {"blockysize": 1} if self.strips else tiles
        if self.compress not in ("none", "jp2"):
            profile |= {"compress": self.compress, "predictor": 2}

        places = np.arange(side) * self.step
        columns = _mirrored(places, pixels.shape[2])
        with rasterio.open(path, "w", **profile) as target:
            target.descriptions = names
            for top in range(0, side, BLOCK):
                rows = _mirrored(places[top : top + BLOCK], pixels.shape[1])
                block = pixels[:, rows][:, :, columns]
                block[:, :, round(self.valid_share * side) :] = nodata or 0
                target.write(block, window=Window(0, top, side, len(rows)))


def _mirrored(index: np.ndarray, length: int) -> np.ndarray:
    index = index % (2 * length)
    return np.where(index < length, index, 2 * length - 1 - index)


S2 = Recipe("s2.tif", 10980)
