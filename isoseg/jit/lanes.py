"""Vectors of `LANES` float32 values, which a kernel keeps in registers. They support +, - and *.

numba vectorizes only innermost loops, so a loop over pixels inside those over classes and bands
keeps its sums in memory, at half the speed. The functions here say in numpy what the operations
mean; `lowering.py` compiles them.
"""

import numpy as np

LANES = 32
Lanes = np.ndarray


def load(row: np.ndarray, start: int) -> Lanes:
    """`LANES` values of a contiguous float32 row; zeros beyond its end."""
    values = row[start : start + LANES]
    return np.pad(values, (0, LANES - len(values)))


def store(row: np.ndarray, start: int, values: Lanes) -> None:
    """Into a contiguous float32 or int32 row, as far as its end."""
    row[start : start + LANES] = values[: len(row) - start]


def full(value: float | np.float32) -> Lanes:
    return np.full(LANES, value, np.float32)


def where_less(left: Lanes, right: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    return np.where(left < right, then, otherwise)
