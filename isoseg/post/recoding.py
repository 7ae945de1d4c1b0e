"""Works out which classes become one when they get new names."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from isoseg.classmap.colors import colors_of, colors_within
from isoseg.classmap.legend import Legend, LegendRow, MapClass
from isoseg.classmap.renaming import Renaming
from isoseg.classmap.tally import Spectra
from isoseg.model.covers import cover_named, is_suggested


@dataclass(frozen=True)
class Recoding:
    classes: tuple[MapClass, ...]
    targets: dict[int, int]
    """The new value of every old one."""
    spectra: Spectra


def name_key(name: str) -> str:
    """The same for names that differ only in case, spacing or how an accent is encoded."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def plan_recoding(legend: Legend, renamings: Sequence[Renaming]) -> Recoding:
    rows = {row.value: row for row in legend.rows}
    groups: dict[str, list[Renaming]] = defaultdict(list)
    for item in renamings:
        groups[name_key(item.name or rows[item.value].name)].append(item)

    merges: list[tuple[MapClass, list[LegendRow]]] = []
    listed = {item.value for item in renamings}
    for row in legend.rows:
        if row.value not in listed:  # It stays as it was, and others may join it.
            joining = [rows[item.value] for item in groups.pop(name_key(row.name), [])]
            merges.append((MapClass(row.value, row.name, row.color), [row, *joining]))
    for group in groups.values():
        members = [rows[item.value] for item in group]
        value, name = min(row.value for row in members), group[0].name or members[0].name
        given = (item.color for item in group if item.color not in ("", rows[item.value].color))
        color = next(given, None) or _inherited_color(name, members)
        merges.append((MapClass(value, name, color), members))

    merges.sort(key=lambda merge: merge[0].value)
    targets = {row.value: new.value for new, members in merges for row in members}
    spectra = {new.value: _pooled(members) for new, members in merges}
    return Recoding(_all_colored([new for new, _ in merges]), targets, spectra)


def _inherited_color(name: str, members: list[LegendRow]) -> str:
    """Empty where the name calls for a color that no member has."""
    first, cover = members[0], cover_named(name)
    if not cover or name_key(name) == name_key(first.name) or not is_suggested(first.color):
        return first.color
    return next((row.color for row in members if row.color in colors_of(cover.tones)), "")


def _all_colored(classes: list[MapClass]) -> tuple[MapClass, ...]:
    covers = {item.value: cover_named(item.name) for item in classes if not item.color}
    families = {value: cover.tones for value, cover in covers.items() if cover}
    colors = colors_within([*families.values()], [item.color for item in classes if item.color])
    found = dict(zip(families, colors, strict=True))
    return tuple(replace(item, color=found.get(item.value, item.color)) for item in classes)


def _pooled(members: list[LegendRow]) -> tuple[tuple[float, ...], tuple[float, ...]]:
    rows = [row for row in members if row.mean and row.pixels]
    if not rows:
        return (), ()
    means, stds = np.array([row.mean for row in rows]), np.array([row.std for row in rows])
    weights = [row.pixels for row in rows]
    mean = np.average(means, 0, weights)
    variance = np.average(stds**2 + (means - mean) ** 2, 0, weights)
    return tuple(mean.tolist()), tuple(np.sqrt(variance).tolist())
