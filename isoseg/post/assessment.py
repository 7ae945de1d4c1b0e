"""How well a map agrees with reference data."""

import logging
import math
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from isoseg.classmap.legend import LegendRow
from isoseg.classmap.reading import ClassMap
from isoseg.post.accuracy import Accuracy, Strata
from isoseg.post.labels import name_key
from isoseg.post.matching import LEARNED, Matches, listing, match_classes
from isoseg.post.reference import Samples

log = logging.getLogger("isoseg")


@dataclass(frozen=True)
class ClassAccuracy:
    """None marks what is not known. A `_ci95` is half the width of a 95% interval."""

    name: str
    map_values: list[int]
    users_accuracy: float | None
    producers_accuracy: float | None
    mapped_area_ha: float | None
    users_accuracy_ci95: float | None = None
    producers_accuracy_ci95: float | None = None
    adjusted_share: float | None = None
    adjusted_share_ci95: float | None = None
    adjusted_area_ha: float | None = None
    adjusted_area_ha_ci95: float | None = None


@dataclass(frozen=True)
class Assessment:
    """What `assess` returns."""

    overall_accuracy: float
    overall_accuracy_ci95: float | None
    kappa: float | None
    match: str
    """The rule by which classes were matched."""
    independent: bool
    """False if the matching was learned from this reference: the figures then show agreement."""
    stratified: bool
    """Whether the reference is check points, and the figures are weighted by stratum."""
    field: str | None
    samples: int
    outside: int
    """Samples that are left out because the map has no class there."""
    unlabeled: int
    classes: list[ClassAccuracy]
    matrix: np.ndarray
    """Sample counts in the order of `classes`: the map in rows, the reference in columns."""
    area_matrix: np.ndarray | None
    """For check points, the same as estimated shares of the area."""

    def summary(self) -> dict[str, Any]:
        """As --json prints it."""
        return {
            name: value.tolist() if isinstance(value, np.ndarray) else value
            for name, value in asdict(self).items()
        } | {"matrix_rows": "map", "matrix_columns": "reference"}


def assess_samples(
    class_map: ClassMap, samples: Samples, rule: str, named_from: tuple[str, ...]
) -> Assessment:
    """`named_from` has the fingerprints of the references that the map's names came from."""
    rows, codes = class_map.legend.rows, list(class_map.codes)
    counts, weights = samples.table()[codes], samples.table(weighted=True)[codes]
    rule, matches = match_classes(rule, rows, samples.names, weights)
    names, places = _joint_classes(rows, samples.names, matches, counts.sum(axis=1) > 0)

    def confusion(table: np.ndarray) -> np.ndarray:
        matrix = np.zeros((len(names), len(names)), table.dtype)
        np.add.at(matrix[:, : table.shape[1]], places[places >= 0], table[places >= 0])
        return matrix

    matrix, areas = confusion(counts), confusion(weights)
    accuracy = Accuracy.of(areas)
    classes = []
    for place, name in enumerate(names):
        members = [rows[index] for index in np.flatnonzero(places == place)]
        figures = _known(accuracy.users[place]), _known(accuracy.producers[place])
        hectares = None if rows[0].area_ha is None else sum(row.area_ha or 0 for row in members)
        classes.append(ClassAccuracy(name, [row.value for row in members], *figures, hectares))

    margin = None
    if strata := samples.strata:
        place_of_code = np.full(256, -1)
        place_of_code[codes] = places
        mapped = place_of_code[samples.codes]
        actual = np.where(mapped >= 0, samples.labels, -1)
        margin = _known(strata.share((mapped == actual) & (mapped >= 0), mapped >= 0)[1])
        classes = [
            _with_estimates(item, strata, mapped == place, actual == place, mapped >= 0)
            for place, item in enumerate(classes)
        ]

    # A reference may name classes that occur only beyond the map.
    shown = np.flatnonzero(matrix.any(axis=0) | matrix.any(axis=1))
    classes = [classes[place] for place in shown]
    if rule not in LEARNED:
        _warn_of_unmatched(classes, shown >= len(samples.names))
    return Assessment(
        overall_accuracy=float(accuracy.overall),
        overall_accuracy_ci95=margin,
        kappa=_known(accuracy.kappa),
        match=rule,
        independent=rule not in LEARNED and samples.fingerprint not in named_from,
        stratified=bool(strata),
        field=samples.field,
        samples=int(counts.sum()),
        outside=int(samples.counts.sum() - counts.sum()),
        unlabeled=samples.unlabeled,
        classes=classes,
        matrix=matrix[np.ix_(shown, shown)],
        area_matrix=areas[np.ix_(shown, shown)] / areas.sum() if strata else None,
    )


def _joint_classes(
    rows: tuple[LegendRow, ...], reference: list[str], matches: Matches, sampled: np.ndarray
) -> tuple[list[str], np.ndarray]:
    """The reference's classes and then the map's own, and where each row belongs, or -1."""
    names, taken = list(reference), set(map(name_key, reference))
    own: dict[str, int] = {}
    places = []
    for row, match, seen in zip(rows, matches, sampled, strict=True):
        key = name_key(row.name)
        if match is None and seen and key not in own:
            own[key] = len(names)
            names.append(f"{row.name} (unmatched)" if key in taken else row.name)
        places.append(own.get(key, -1) if match is None else match)
    return names, np.array(places)


def _with_estimates(
    item: ClassAccuracy, strata: Strata, mapped: np.ndarray, actual: np.ndarray, valid: np.ndarray
) -> ClassAccuracy:
    """The masks tell the points that have this class in the map, in the reference, and any."""
    share, margin = strata.share(actual, valid)
    area = np.multiply(strata.share(actual, np.ones_like(valid)), strata.hectares or np.nan)
    return replace(
        item,
        users_accuracy_ci95=_known(strata.share(mapped & actual, mapped)[1]),
        producers_accuracy_ci95=_known(strata.share(mapped & actual, actual)[1]),
        adjusted_share=_known(share),
        adjusted_share_ci95=_known(margin),
        adjusted_area_ha=_known(area[0]),
        adjusted_area_ha_ci95=_known(area[1]),
    )


def _warn_of_unmatched(classes: list[ClassAccuracy], only_mapped: np.ndarray) -> None:
    lacking = {
        "map": [item.name for item in classes if not item.map_values],
        "reference": [item.name for item, own in zip(classes, only_mapped, strict=True) if own],
    }
    for side, names in lacking.items():
        if names:
            log.warning("Not in the %s, and so counted as errors: %s.", side, listing(names))


def _known(figure: float) -> float | None:
    return float(figure) if math.isfinite(figure) else None
