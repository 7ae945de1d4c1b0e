"""What can be done to a map after its pixels have their first classes. Each edit is plain data."""

from dataclasses import dataclass

import numpy as np

from isoseg.cluster.classifier import Classifier
from isoseg.options.editing import Area, CleanOptions, SegmentOptions


@dataclass(frozen=True)
class Recode:
    changes: tuple[tuple[int, int], ...]
    """Pairs of an old and a new value. Other values stay. Renaming alone has no pair."""

    @property
    def table(self) -> np.ndarray:
        """The new value at the index of each old one."""
        table = np.arange(256, dtype=np.uint8)
        for old, new in self.changes:
            table[old] = new
        return table


@dataclass(frozen=True)
class Split:
    """The pixels of class `value` are classified again."""

    value: int
    classifier: Classifier
    values: tuple[int, ...]
    """The class value that each center gives."""


@dataclass(frozen=True)
class Segments:
    size: Area


@dataclass(frozen=True)
class Majority:
    side: int


@dataclass(frozen=True)
class Sieve:
    min_area: Area
    connectivity: int


PixelEdit = Recode | Split
"""An edit in which a pixel's neighbors do not matter."""
Edit = PixelEdit | Segments | Majority | Sieve


def cleaning_edits(clean: CleanOptions, segment: SegmentOptions | None = None) -> tuple[Edit, ...]:
    """The sieve comes last, as the others may leave small patches."""
    edits: list[Edit] = []
    if segment and segment.segments:
        edits.append(Segments(segment.segments))
    if clean.majority:
        edits.append(Majority(clean.majority))
    if clean.min_area:
        edits.append(Sieve(clean.min_area, clean.connectivity))
    return tuple(edits)
