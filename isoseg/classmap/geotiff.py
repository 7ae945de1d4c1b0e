"""Writes a one-band GeoTIFF tile by tile, and proves that it can be read back."""

import logging
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import rasterio.shutil
from rasterio._err import CPLE_BaseError
from rasterio.errors import RasterioError
from rasterio.windows import Window, intersection

from isoseg.errors import OutputError, UsageError
from isoseg.grid import Grid, within
from isoseg.options.output import MapOptions
from isoseg.parallel import Workers

BLOCK = 512
# Level 1 is six times as fast as the default level, for files that are 15% larger.
TILED = {"TILED": "YES", "BLOCKXSIZE": BLOCK, "BLOCKYSIZE": BLOCK, "ZLEVEL": 1}
CLOUD_OPTIMIZED = {"LEVEL": 1, "RESAMPLING": "NEAREST", "NUM_THREADS": "ALL_CPUS"}
COMMON = {"COMPRESS": "DEFLATE", "BIGTIFF": "IF_SAFER"}


class BlockWriter:
    """Takes any windows, and gives GDAL whole blocks, each once: it would store a block anew."""

    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset
        self._partial: dict[Window, tuple[np.ndarray, int]] = {}
        self.checksums: dict[Window, int] = {}

    def describe(self, tag: str, text: str) -> None:
        self._dataset.update_tags(**{tag: text})

    def write(self, window: Window, values: np.ndarray) -> None:
        height, width = self._dataset.block_shapes[0]
        rows, columns = window.toslices()
        for top in range(rows.start // height * height, rows.stop, height):
            for left in range(columns.start // width * width, columns.stop, width):
                size = (
                    min(width, self._dataset.width - left),
                    min(height, self._dataset.height - top),
                )
                block = Window(left, top, *size)
                shared = intersection(block, window)
                self._fill(block, shared, values[within(shared, window)])

    def _fill(self, block: Window, part: Window, values: np.ndarray) -> None:
        empty = np.empty((block.height, block.width), values.dtype), 0
        content, filled = self._partial.pop(block, empty)
        content[within(part, block)] = values
        if filled + values.size < content.size:
            self._partial[block] = content, filled + values.size
        else:
            self._dataset.write(content[None], window=block)
            self.checksums[block] = zlib.crc32(content.data)


@contextmanager
def write_geotiff(
    path: Path,
    grid: Grid,
    options: MapOptions,
    *,
    dtype: str = "uint8",
    nodata: float | None = 0,
    colors: Mapping[int, tuple[int, ...]] | None = None,
    threads: int = 1,
) -> Iterator[BlockWriter]:
    """Every pixel of the grid must be written once. `threads` compress the blocks."""
    given = {name.upper(): value for name, value in (item.split("=", 1) for item in options.co)}
    if given:
        _check_creation_options("COG" if options.cog else "GTiff", given)
    # The COG driver would hold the whole raster in memory, unless it copies a finished file.
    first = path.with_name(f"tiled-{path.name}") if options.cog else path
    layout = {**COMMON, **TILED, "NUM_THREADS": threads, **({} if options.cog else given)}
    profile = {"driver": "GTiff", "count": 1, "dtype": dtype, "nodata": nodata, **grid.profile}
    try:
        with rasterio.open(first, "w", **profile, **_as_keywords(layout)) as dataset:
            if colors:
                dataset.write_colormap(1, colors)
            writer = BlockWriter(dataset)
            yield writer
        if options.cog:
            rasterio.shutil.copy(first, path, driver="COG", **COMMON | CLOUD_OPTIMIZED | given)
        intact = _reads_back(path, grid, writer.checksums)
    except (RasterioError, CPLE_BaseError) as error:
        hint = "check --co" if given else "is the disk full?"
        reason = str(error.__cause__ or error).replace(str(first), path.name)
        raise OutputError(f"cannot write {path.name} ({hint}): {reason}") from error
    if not intact:
        hint = "does --co ask for a lossy format?" if given else "is the disk full?"
        raise OutputError(f"{path.name} does not read back as it was written; {hint}")


def _check_creation_options(driver: str, given: Mapping[str, str]) -> None:
    """GDAL only logs an option that it does not understand, and goes on without it."""
    from logging.handlers import BufferingHandler

    complaints, log = BufferingHandler(100), logging.getLogger("rasterio")
    complaints.addFilter(lambda record: "creation option" in record.getMessage())
    log.addHandler(complaints)
    try:
        with (
            suppress(RasterioError, CPLE_BaseError),  # The real file will raise these again.
            rasterio.open("", "w+", "MEM", 1, 1, 1, dtype="uint8") as tiny,
            rasterio.MemoryFile() as copy,
        ):
            rasterio.shutil.copy(tiny, copy.name, driver=driver, **given)
    finally:
        log.removeHandler(complaints)
    for record in complaints.buffer:
        raise UsageError(f"--co: {record.getMessage().partition(' in ')[2]}")


def _as_keywords(layout: Mapping[str, Any]) -> dict[str, Any]:
    """rasterio checks block sizes itself, and only under lower-case names."""
    keywords = {name.lower(): value for name, value in layout.items()}
    return keywords | {"tiled": str(keywords["tiled"]).upper() in ("YES", "TRUE", "ON", "1")}


def _reads_back(path: Path, grid: Grid, checksums: Mapping[Window, int]) -> bool:
    """GDAL does not report every failed write."""

    def agree(blocks: list[Window]) -> bool:
        with rasterio.open(path) as dataset:
            return all(zlib.crc32(dataset.read(1, window=b)) == checksums[b] for b in blocks)

    blocks = list(checksums)
    with Workers(2) as workers:
        batches = (blocks[start : start + 128] for start in range(0, len(blocks), 128))
        intact = all(workers.map(agree, batches))
    with rasterio.open(path) as dataset:
        levels = len(dataset.overviews(1))
    for level in range(levels):
        with rasterio.open(path, overview_level=level) as overview:
            overview.checksum(1)
    return intact and sum(b.width * b.height for b in blocks) == grid.width * grid.height
