"""Options that say which pixels and bands make up a scene."""

import os
import re
from dataclasses import dataclass
from typing import Any

from isoseg.errors import UsageError
from isoseg.options import parsers
from isoseg.options.base import Options, option, switch


def _masks(value: Any) -> tuple[str, ...]:
    items = [value] if isinstance(value, str | os.PathLike) else value
    return tuple(map(parsers.path, items))


def _bounds(value: Any) -> tuple[float, ...]:
    items = re.split(r"[,\s]+", value.strip()) if isinstance(value, str) else value
    try:
        left, bottom, right, top = map(parsers.number(-1e15), items)
    except ValueError:
        raise ValueError(f"expected four numbers, XMIN,YMIN,XMAX,YMAX, not {value!r}") from None
    if left >= right or bottom >= top:
        raise ValueError("the order is XMIN,YMIN,XMAX,YMAX, and each minimum comes first")
    return left, bottom, right, top


def _nodata(value: Any) -> int | float | str:
    text = str(value).strip().lower()
    if text in ("none", "nan", "inf", "-inf"):  # What is not finite never counts anyway.
        return "none"
    try:
        return int(text) if text.lstrip("-").isdecimal() else float(text)
    except ValueError:
        raise ValueError(f"expected a number or none, not {value!r}") from None


def _meters(value: Any) -> float:
    return parsers.number(0, 10_000)(str(value).removesuffix("m"))


def _pixel_size(value: Any) -> float:
    if not (size := parsers.number(0)(value)):
        raise ValueError("expected a size above 0")
    return size


@dataclass(frozen=True)
class SceneOptions(Options):
    title = "Input"

    bands: tuple[str, ...] | None = option(
        None,
        parsers.listed(),
        "LIST",
        "Bands to use: 1,2,3 or B04,B08 or red,nir,swir1.",
        everyday=True,
    )
    mask: tuple[str, ...] = option(
        (),
        _masks,
        "FILE",
        "Keep only what is inside polygons, or nonzero in a raster.",
        everyday=True,
        repeatable=True,
    )
    exclude: tuple[str, ...] = option(
        (),
        _masks,
        "WHAT",
        "Leave out what --mask would keep, or values of a band: 8=2,4 or qa.tif:1=2,4.",
        repeatable=True,
    )
    bounds: tuple[float, ...] | None = option(
        None, _bounds, "BOX", "Crop to XMIN,YMIN,XMAX,YMAX, in the scene's CRS."
    )
    bounds_crs: str | None = option(None, str, "CRS", "Another CRS for --bounds, as EPSG:4326.")
    resolution: float | None = option(
        None, _pixel_size, "SIZE", "Pixel size, in the units of the CRS.  [default: the finest]"
    )
    sensor: str | None = option(
        None,
        lambda name: re.sub(r"[-_ ]", "", str(name)).lower(),
        "NAME",
        "The sensor of a plain stack, such as sentinel2, landsat8 or rgbn.",
    )
    band_names: tuple[str, ...] | None = option(
        None, parsers.listed(), "LIST", "A name or role for each band of a plain stack."
    )
    nodata: int | float | str | None = option(
        None, _nodata, "VALUE", "The value of missing pixels, or none.  [default: detected]"
    )
    keep_clouds: bool = switch("Keep a product's clouds and their shadows.")
    cloud_buffer: float | None = option(
        None,
        _meters,
        "METERS",
        "Widen a product's cloud mask.  [default: 120 for SCL, 0 for QA_PIXEL]",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.bounds_crs and self.bounds is None:
            raise UsageError("--bounds-crs is the CRS of --bounds; give that too")
