"""Options for fitting: ISODATA's controls, and how a scene's pixels reach it."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from isoseg.options import parsers
from isoseg.options.base import Options, option
from isoseg.options.parsers import choice, integer, number

MAX_CLASSES = 255
INIT_METHODS = ("kmeans++", "random", "kmeans", "diagonal")
FEATURES = ("lab", "xy", "lbp", "gabor", "ndvi", "ndwi", "smooth")


def class_range(value: Any) -> tuple[int, int]:
    """N, MIN:MAX or a pair."""
    if isinstance(value, str):
        value = value.split(":")
    ends = list(value) if isinstance(value, Iterable) else [value]
    try:
        low, high = map(integer(1, MAX_CLASSES), ends * 2 if len(ends) == 1 else ends)
    except ValueError:
        raise ValueError(f"expected up to {MAX_CLASSES} classes, as in 10 or 5:12") from None
    if low > high:
        raise ValueError(f"the minimum {low} is above the maximum {high}")
    return low, high


def class_size(value: Any) -> int | str:
    """A count, or a percentage kept as text until the size of the sample is known."""
    if isinstance(value, str) and value.endswith("%"):
        parsers.share(value)
        return value
    try:
        return integer(0)(value)
    except ValueError:
        raise ValueError(
            f"expected a count or a percentage, as in 50 or 0.5%, not {value!r}"
        ) from None


def start(value: Any) -> Any:
    """The name of a method, a file, a Model, or centers as nested tuples."""
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if not isinstance(value, Iterable):
        return value
    return tuple(
        tuple(map(number(-math.inf), row if isinstance(row, Iterable) else [row])) for row in value
    )


@dataclass(frozen=True)
class ClusterOptions(Options):
    title = "ISODATA (a threshold that is not given comes from the data)"

    classes: tuple[int, int] = option(
        "2:30",
        class_range,
        "N|MIN:MAX",
        "Exactly N classes (2 to 255), or a range for ISODATA to choose in.",
        short="-k",
        everyday=True,
    )
    seed: int = option(0, integer(0), "N", "Seed of the sample and the starting centers.")
    classifier: str = option(
        "nearest",
        choice("nearest", "maxlik"),
        "NAME",
        "nearest center, or maxlik (maximum likelihood): slower and more accurate.",
        everyday=True,
    )
    rules: str = option(
        "adaptive",
        choice("adaptive", "textbook"),
        "NAME",
        "adaptive, or the textbook schedule, in which -k is only the expected count.",
    )
    min_size: int | str | None = option(
        None, class_size, "N|P%", "Smallest class, as a count of samples or a percentage."
    )
    max_std: float | None = option(
        None, number(0), "X", "Split a class whose deviation in a band exceeds X scaled units."
    )
    min_distance: float | None = option(
        None, number(0), "X", "Merge classes whose centers are closer than X scaled units."
    )
    max_merges: int | None = option(None, integer(0), "N", "Most merges in one iteration.")
    iterations: int = option(500, integer(1), "N", "Most iterations.")
    split_factor: float = option(
        0.5, number(0.001), "X", "The halves of a split start X deviations from the center."
    )
    tolerance: float | None = option(
        None, number(0), "X", "Stop when no center moves more than X scaled units."
    )
    change: float | None = option(
        None,
        parsers.share,
        "SHARE",
        "Stop when at most this share of labels changes, as 0.02 or 2%.",
    )
    init: Any = option(
        "kmeans++",
        start,
        "NAME|FILE",
        f"Starting centers: {', '.join(INIT_METHODS)}, a CSV file or a model.",
    )
    initial: int | None = option(None, integer(1, MAX_CLASSES), "N", "Classes to start from.")
    restarts: int = option(1, integer(1), "N", "Keep the best of N runs.")
    select: str = option(
        "inertia",
        choice("inertia", "silhouette"),
        "NAME",
        "What makes a run the best: inertia or silhouette.",
    )
    scaling: str = option(
        "zscore",
        choice("zscore", "minmax", "unit", "none"),
        "NAME",
        "zscore, minmax, unit (spectral angle) or none.",
    )
    clip: float = option(
        0.0, number(0, 49), "P", "Clip each band to its percentiles P and 100 - P before scaling."
    )
    pca: int | None = option(
        None,
        integer(0),
        "N",
        "Cluster N principal components; 0 for none.  [default: automatic above 50 bands]",
    )


@dataclass(frozen=True)
class SampleOptions(Options):
    title = "Sample and features"

    sample_size: int | None = option(
        None, integer(1), "N", "Pixels to fit on.  [default: 100000, fewer above 40 bands]"
    )
    refine: int = option(0, integer(0), "N", "Finish the fit with N passes over every pixel.")
    features: tuple[str, ...] = option(
        (),
        parsers.listed(choice(*FEATURES)),
        "LIST",
        f"Features to add to the bands: {', '.join(FEATURES)}.",
    )
