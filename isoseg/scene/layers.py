"""The bands that the inputs offer, before any is chosen."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Quality:
    """How a product's quality layer marks pixels: by its values, or by its bits."""

    name: str
    blank_codes: tuple[int, ...]
    cloud_codes: tuple[int, ...]
    are_bits: bool = False
    buffer: float = 0
    """Meters by which its clouds are widened, unless the user says otherwise."""

    def blank(self, codes: np.ndarray) -> np.ndarray:
        return self._marks(codes, self.blank_codes)

    def clouded(self, codes: np.ndarray) -> np.ndarray:
        return self._marks(codes, self.cloud_codes)

    def _marks(self, codes: np.ndarray, wanted: tuple[int, ...]) -> np.ndarray:
        if self.are_bits:
            with np.errstate(invalid="ignore"):  # Some programs save every layer as floats.
                return codes.astype(np.uint16, copy=False) & sum(1 << bit for bit in wanted) != 0
        return np.logical_or.reduce([codes == code for code in wanted])


@dataclass(eq=False)
class Layer:
    path: str
    index: int
    name: str
    role: str | None = None
    number: int | None = None
    """By which --bands and --exclude know it."""
    named: bool = True
    """False if `name` only says where it is, as "band 3" does."""
    aliases: tuple[str, ...] = ()
    unused: str | None = None
    """Why it is no feature by default."""
    is_mask: bool = False
    """Then it is no feature even on request."""
    product: str | None = None
    scaling: tuple[float, float] | None = None
    """A product's scale and offset, which replace the file's."""
    fill: tuple[float, ...] = ()
    quality: Quality | None = None
    notes: list[str] = field(default_factory=list)
    """What the user is told if it is used."""
