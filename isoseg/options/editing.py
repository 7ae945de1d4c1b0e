"""Options for cleaning, recoding and splitting the classes of a map."""

import io
import re
from dataclasses import dataclass
from typing import Any

from isoseg.errors import UsageError
from isoseg.options import parsers
from isoseg.options.base import Options, option
from isoseg.options.fit import MAX_CLASSES, ClusterOptions, class_range

WIDEST_MAJORITY = 99
_SQUARE_METERS = {"m2": 1, "ha": 10_000, "km2": 1_000_000}


@dataclass(frozen=True)
class Area:
    amount: float
    unit: str
    """px, m2, ha or km2."""

    @property
    def square_meters(self) -> float | None:
        return None if self.unit == "px" else self.amount * _SQUARE_METERS[self.unit]

    def __str__(self) -> str:
        return f"{self.amount:.15g}{self.unit}"


def area(value: Any) -> Area:
    text = str(value).lower().replace("²", "2").strip()
    match = re.fullmatch(r"(\d*\.?\d+(?:e[-+]?\d\d?)?) *(?:px|pixels?|(m2|ha|km2))?", text)
    if not match or not 0 < float(match[1]) < 1e100 or (not match[2] and float(match[1]) % 1):
        raise ValueError(
            f"expected whole pixels or an area, as in 50, 5000m2 or 0.5ha, not {value!r}"
        )
    return Area(float(match[1]), match[2] or "px")


def window_side(value: Any) -> int:
    side = parsers.integer(3, WIDEST_MAJORITY)(value)
    if side % 2 == 0:
        raise ValueError(f"the window has a middle pixel, so its side is odd; not {side}")
    return side


def connectivity(value: Any) -> int:
    return int(parsers.choice("4", "8")(value))


def text_encoding(value: Any) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(), value).encoding
    except LookupError:
        raise ValueError(f"expected an encoding such as cp1251, not {value!r}") from None


@dataclass(frozen=True)
class CleanOptions(Options):
    title = "Cleaning"

    majority: int | None = option(
        None, window_side, "N", "Give each pixel the commonest class of its N x N window."
    )
    min_area: Area | None = option(
        None, area, "AREA", "Give smaller patches to a neighbor: 50 (pixels), 5000m2 or 0.5ha."
    )
    connectivity: int = option(
        4, connectivity, "4|8", "With 8, pixels that touch at a corner are one patch."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.connectivity != 4 and self.min_area is None:
            raise UsageError("--connectivity says what a patch is to --min-area; give that too")


@dataclass(frozen=True)
class SegmentOptions(Options):
    title = "Cleaning"

    segments: Area | None = option(
        None, area, "SIZE", "Give one class to each superpixel of about this area: 50 or 0.5ha."
    )


@dataclass(frozen=True)
class RecodeOptions(Options):
    title = "Names"

    from_: str | None = option(
        None,
        parsers.path,
        "REFERENCE",
        "Instead of a legend: name classes after labelled points, polygons or a raster.",
        everyday=True,
    )
    encoding: str | None = option(
        None,
        text_encoding,
        "NAME",
        "The legend's encoding, such as cp1251.  [default: Unicode or Windows-1252]",
    )


@dataclass(frozen=True)
class SplitOptions(Options):
    title = "Splitting"

    class_: int | None = option(
        None,
        parsers.integer(1, MAX_CLASSES),
        "N",
        "The value of the class to split.  [required]",
        everyday=True,
    )


@dataclass(frozen=True)
class SplitClusterOptions(ClusterOptions):
    classes: tuple[int, int] = option(
        "2",
        class_range,
        "N|MIN:MAX",
        "Split it into exactly N classes, or into a number that ISODATA chooses in a range.",
        short="-k",
        everyday=True,
    )
