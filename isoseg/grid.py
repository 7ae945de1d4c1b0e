"""Where a raster's pixels lie on the ground, and the windows that cover them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from rasterio import Affine
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.rpc import RPC
from rasterio.windows import Window


@dataclass(frozen=True)
class Grid:
    width: int
    height: int
    transform: Affine | None = None
    crs: CRS | None = None
    """Of the transform or, where there is none, of the control points."""
    gcps: tuple[GroundControlPoint, ...] = ()
    rpcs: RPC | None = None

    @classmethod
    def of(cls, dataset: Any) -> "Grid":
        """The grid of an open rasterio dataset."""
        size = dataset.width, dataset.height
        if not dataset.transform.is_identity:
            return cls(*size, dataset.transform, dataset.crs, rpcs=dataset.rpcs)
        gcps, gcp_crs = dataset.gcps
        return cls(*size, None, gcp_crs or dataset.crs, tuple(gcps), dataset.rpcs)

    @property
    def profile(self) -> dict[str, Any]:
        """Keywords with which rasterio creates a file on this grid."""
        # rasterio writes control points only beside a CRS, so an empty one stands in for none.
        crs = self.crs or (CRS() if self.gcps else None)
        place = {"transform": self.transform, "crs": crs, "gcps": self.gcps, "rpcs": self.rpcs}
        return {"width": self.width, "height": self.height, **place}

    def tiling(self, height: int, width: int) -> "Tiling":
        return Tiling(range(0, self.height, height), range(0, self.width, width))

    def block_tiling(self, block_shape: tuple[int, int], pixels: int) -> "Tiling":
        """Tiles of whole blocks, at least one, and otherwise of at most so many pixels."""
        block_height, block_width = block_shape
        width = min(max(pixels // (block_height * block_width), 1) * block_width, self.width)
        height = min(max(pixels // (block_height * width), 1) * block_height, self.height)
        return self.tiling(height, width)

    def widen(self, window: Window, halo: int) -> tuple[Window, tuple[slice, slice]]:
        """`window` with a halo, cut at the grid's edge, and where `window` lies inside that."""
        top, left = max(window.row_off - halo, 0), max(window.col_off - halo, 0)
        bottom = min(window.row_off + window.height + halo, self.height)
        right = min(window.col_off + window.width + halo, self.width)
        wide = Window(left, top, right - left, bottom - top)
        return wide, within(window, wide)


def within(part: Window, whole: Window) -> tuple[slice, slice]:
    """Where `part` lies in an array that holds `whole`."""
    top, left = part.row_off - whole.row_off, part.col_off - whole.col_off
    return slice(top, top + part.height), slice(left, left + part.width)


@dataclass(frozen=True)
class Tiling:
    """The windows that cover a grid, row by row."""

    rows: range
    columns: range

    def __len__(self) -> int:
        return len(self.rows) * len(self.columns)

    def __iter__(self) -> Iterator[Window]:
        for top in self.rows:
            height = min(self.rows.step, self.rows.stop - top)
            for left in self.columns:
                yield Window(left, top, min(self.columns.step, self.columns.stop - left), height)
