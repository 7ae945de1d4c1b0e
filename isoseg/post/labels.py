"""The class names of reference data, as people type them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np


def name_key(name: str) -> str:
    """The same for `Bare soil`, `bare_soil` and ` BARE-SOIL`."""
    plain = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\s_]+|(?<=\S)-|-(?!\d)", "", plain)


def as_number(name: str) -> int | None:
    return int(name) if re.fullmatch(r"-?\d+", name) else None


def label_text(value: Any) -> str:
    """Empty for no label. A field of integers arrives as floats if some are missing."""
    if value is None or value != value:
        return ""
    text = " ".join(str(value).split())
    whole = re.fullmatch(r"(-?\d+)(\.0*)?", text)
    return str(int(whole[1])) if whole else text


def number_labels(values: Iterable[Any]) -> tuple[list[str], np.ndarray]:
    """The classes, each in its commonest spelling, and each value's place among them, or -1."""
    texts = [label_text(value) for value in values]
    keys = {text: name_key(text) for text in set(texts)}
    spellings: dict[str, str] = {}
    for text, _ in Counter(texts).most_common():
        if keys[text]:
            spellings.setdefault(keys[text], text)
    order = sorted(spellings, key=lambda key: (as_number(key) is None, as_number(key) or 0, key))
    places = {key: place for place, key in enumerate(order)}
    labels = np.array([places.get(keys[text], -1) for text in texts], int)
    return [spellings[key] for key in order], labels
