"""Turn an option's text or Python value into a checked value, or raise ValueError."""

import math
import operator
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any


def _limits(low: float, high: float) -> str:
    return f"of at least {low}" if high == math.inf else f"from {low} to {high}"


def integer(low: int, high: float = math.inf) -> Callable[[Any], int]:
    def parse(value: Any) -> int:
        try:
            result = int(value) if isinstance(value, str) else operator.index(value)
            if low <= result <= high:
                return result
        except (TypeError, ValueError):
            pass
        raise ValueError(f"expected a whole number {_limits(low, high)}, not {value!r}")

    return parse


def number(low: float, high: float = math.inf) -> Callable[[Any], float]:
    def parse(value: Any) -> float:
        try:
            if low <= (result := float(value)) <= high and math.isfinite(result):
                return result
        except (TypeError, ValueError):
            pass
        raise ValueError(f"expected a number {_limits(low, high)}, not {value!r}")

    return parse


@dataclass(frozen=True)
class Choice:
    names: tuple[str, ...]

    def __call__(self, value: Any) -> str:
        if str(value).lower() not in self.names:
            raise ValueError(f"expected one of {', '.join(self.names)}, not {value!r}")
        return str(value).lower()


def choice(*names: str) -> Choice:
    return Choice(names)


def listed(parse: Callable[[Any], Any] = str) -> Callable[[Any], tuple[Any, ...]]:
    """Items separated by commas, or any iterable of them."""

    def parse_list(value: Any) -> tuple[Any, ...]:
        items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        parts = [part.strip() for item in items for part in str(item).split(",")]
        if "" in parts:
            raise ValueError(f"{value!r} has an empty item")
        return tuple(parse(part) for part in parts)

    return parse_list


def path(value: Any) -> str:
    return os.fsdecode(value)


def share(value: Any) -> float:
    """A fraction, written as 0.02 or 2%."""
    if isinstance(value, str) and value.endswith("%"):
        return number(0, 100)(value[:-1]) / 100
    return number(0, 1)(value)


def byte_count(value: Any) -> int:
    match = re.fullmatch(r"(\d+\.?\d*) *(?:([KMGT])I?)?B?", str(value).strip().upper())
    if not match:
        raise ValueError(f"expected a size such as 512M or 2G, not {value!r}")
    result = int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))
    if result < 2**20:
        raise ValueError(f"{value} is less than 1M; give a unit, as in 512M")
    return result
