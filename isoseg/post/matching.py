"""Decides which reference class each class of the map stands for."""

import logging
from collections.abc import Sequence

import numpy as np

from isoseg.classmap.legend import MapClass
from isoseg.errors import InputError
from isoseg.post.labels import name_key

log = logging.getLogger("isoseg")

LEARNED = ("majority", "hungarian")
"""The rules that look at the answers before they match."""

Matches = list[int | None]
"""For each class of the map, the place of its reference class, if it has one."""


def match_classes(
    rule: str, classes: Sequence[MapClass], names: Sequence[str], table: np.ndarray
) -> tuple[str, Matches]:
    """The rule that was used, and its matches. `table` has the overlap of `classes` and `names`."""
    places = {name_key(name): place for place, name in enumerate(names)}
    given = {
        "name": [places.get(name_key(item.name)) for item in classes],
        "value": [places.get(str(item.value)) for item in classes],
    }
    if rule == "auto":
        rule = _choose(given["name"], given["value"], classes, table)
    if rule == "majority":
        return rule, [int(row.argmax()) if row.any() else None for row in table]
    if rule == "hungarian":
        return rule, _one_to_one(table)
    if all(match is None for match in given[rule]):
        ours = [item.name if rule == "name" else str(item.value) for item in classes]
        raise InputError(
            f"the map ({listing(ours)}) and the reference ({listing(names)}) have no {rule} in"
            " common; name the classes with isoseg recode, or use --match majority"
        )
    return rule, given[rule]


def listing(names: Sequence[str], most: int = 6) -> str:
    return ", ".join([*names[:most], *["..."] * (len(names) > most)])


def _choose(
    by_name: Matches, by_value: Matches, classes: Sequence[MapClass], table: np.ndarray
) -> str:
    # A few shared names are chance: a map that nobody has named yet may well have a `Water`.
    fewer = min(len({name_key(item.name) for item in classes}), table.shape[1])
    if 2 * len(set(by_name) - {None}) > fewer:
        return "name"
    # Any two rasters have a 1 and a 2. They mean the same only if no other pairing does better.
    sampled = [match for match, row in zip(by_value, table, strict=True) if row.any()]
    best = None not in sampled and _overlap(_one_to_one(table), table)
    if best and np.isclose(_overlap(by_value, table), best, rtol=1e-12, atol=0):
        return "value"
    log.warning(
        "The map and the reference do not name or number their classes alike, so each map class is"
        " matched by majority. Choose a rule with --match."
    )
    return "majority"


def _one_to_one(table: np.ndarray) -> Matches:
    from scipy.optimize import linear_sum_assignment

    pairs = dict(zip(*linear_sum_assignment(table, maximize=True), strict=True))
    return [int(pairs[i]) if i in pairs and row.any() else None for i, row in enumerate(table)]


def _overlap(matches: Matches, table: np.ndarray) -> float:
    return sum(row[match] for match, row in zip(matches, table, strict=True) if match is not None)
