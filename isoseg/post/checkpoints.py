"""Stratified random check points: drawing them, and reading their design back.

Each point carries the design in its own fields, whose names fit a Shapefile. So it survives any
format that QGIS saves, and does not depend on the map from which the points were drawn.
"""

import logging
from collections.abc import Sequence

import numpy as np

from isoseg import progress
from isoseg.classmap.reading import ClassMap
from isoseg.errors import InputError, UsageError
from isoseg.locations import public
from isoseg.options.points import MAX_POINTS, PER_CLASS, PointOptions
from isoseg.post.accuracy import Strata
from isoseg.post.labels import label_text
from isoseg.post.layers import Batch
from isoseg.post.placing import placement
from isoseg.vectors import read_features

log = logging.getLogger("isoseg")

LABEL, STRATUM, SHARE, HECTARES = "reference", "stratum", "stratum_w", "stratum_ha"
ROWS_AT_ONCE = 512
# Rings, which leave the pixel in view: yellow ones are still to do. The label's box completes
# what was typed before.
STYLE = f"""<qgis version="3.30.0" styleCategories="Symbology|Fields|Forms">
<renderer-v2 type="singleSymbol"><symbols><symbol type="marker" name="0" alpha="1">
<layer class="SimpleMarker" enabled="1">
  <Option type="Map">
    <Option type="QString" name="color" value="0,0,0,0"/>
    <Option type="QString" name="size" value="4"/>
    <Option type="QString" name="outline_width" value="0.6"/>
  </Option>
  <data_defined_properties><Option type="Map"><Option type="Map" name="properties">
    <Option type="Map" name="outlineColor">
      <Option type="bool" name="active" value="true"/>
      <Option type="int" name="type" value="3"/>
      <Option type="QString" name="expression" value="if(length({LABEL}), 'cyan', 'yellow')"/>
    </Option>
  </Option></Option></data_defined_properties>
</layer>
</symbol></symbols></renderer-v2>
<fieldConfiguration><field name="{LABEL}"><editWidget type="UniqueValues"><config>
  <Option type="Map"><Option type="bool" name="Editable" value="true"/></Option>
</config></editWidget></field></fieldConfiguration>
</qgis>"""


def allocate(pixels: np.ndarray, options: PointOptions) -> np.ndarray:
    """How many points to draw from classes of these sizes."""
    if options.count is None:
        sizes = np.minimum(options.per_class or PER_CLASS, pixels)
        if sizes.sum() > MAX_POINTS:
            raise UsageError(f"--per-class asks for more than {MAX_POINTS:,} points in all")
        return sizes
    if options.per_class is not None:
        raise UsageError("give either -n or --per-class")
    classes = int(np.count_nonzero(pixels))
    if options.count < 2 * classes:
        raise UsageError(f"-n: {classes} classes need at least {2 * classes} points")
    sizes = np.minimum(max(options.count // (2 * classes), 2), pixels)
    # The rest goes by the pixels that are still free, so no class gets more than it has.
    free = pixels - sizes
    rest = min(options.count, pixels.sum()) - sizes.sum()
    return sizes + np.diff(free.cumsum() * rest // max(free.sum(), 1), prepend=0)


def draw(class_map: ClassMap, sizes: np.ndarray, seed: int) -> Batch:
    """Points at the centers of pixels, `sizes` of them for the rows of the legend."""
    import shapely

    transform, rows = placement(class_map), class_map.legend.rows
    random = np.random.default_rng(seed)
    ranks = [
        random.choice(row.pixels, n, replace=False) for row, n in zip(rows, sizes, strict=True)
    ]
    # Shuffled, so that the first points are a random sample too, for those who label only some.
    order = random.permutation(sizes.sum())
    places = _find_pixels(class_map, ranks)[order]
    strata = np.repeat(np.arange(len(rows)), sizes)[order]

    areas = np.array([row.area_ha for row in rows], float)
    extents = np.array([row.pixels for row in rows]) if np.isnan(areas).any() else areas
    row, column = np.divmod(places, class_map.grid.width)
    return {
        "point": np.arange(1, len(order) + 1),
        LABEL: np.full(len(order), None),
        "map_class": np.array([row.name for row in rows], object)[strata],
        STRATUM: np.array([row.value for row in rows])[strata],
        SHARE: (extents / extents.sum())[strata],
        HECTARES: areas[strata],
        "geometry": shapely.to_wkb(shapely.points(*transform @ (column + 0.5, row + 0.5))),
    }


def _find_pixels(class_map: ClassMap, ranks: list[np.ndarray]) -> np.ndarray:
    """Where each class has its pixels of these ranks, both counted in reading order."""
    grid = class_map.grid
    places = [np.zeros_like(wanted) for wanted in ranks]
    passed = np.zeros(256, np.int64)
    strips = grid.tiling(ROWS_AT_ONCE, grid.width)
    for strip in progress.track(strips, "Drawing points", len(strips)):
        codes = class_map.read(strip).ravel()
        for code, wanted, found in zip(class_map.codes, ranks, places, strict=True):
            members = codes == code
            count = np.count_nonzero(members)
            here = (wanted >= passed[code]) & (wanted < passed[code] + count)
            if here.any():
                found[here] = members.nonzero()[0][wanted[here] - passed[code]]
                found[here] += strip.row_off * grid.width
            passed[code] += count
    return np.concatenate(places)


def recognize(fields: Sequence[str]) -> bool:
    return {STRATUM, SHARE} <= {name.casefold() for name in fields}


def read_strata(path: str, class_map: ClassMap, labeled: np.ndarray) -> tuple[Strata, np.ndarray]:
    """The design of the check points that are labeled, and which of the features those are."""
    strata, shares = (_numbers(path, class_map, field) for field in (STRATUM, SHARE))
    kept = labeled & np.isfinite(strata) & (shares > 0)
    if not kept.any():
        raise InputError(
            f"no point of {public(path)} has both a class and its {STRATUM} and {SHARE}"
        )
    if added := np.count_nonzero(labeled & ~kept):
        log.warning("Points without a stratum were not drawn at random; %d left out.", added)

    _, first, of_point = np.unique(strata[kept], return_index=True, return_inverse=True)
    covered = shares[kept][first]
    if covered.sum() > 1.001 or not np.allclose(covered[of_point], shares[kept]):
        raise InputError(
            f"the weights in the field {SHARE} of {public(path)} do not fit together;"
            " were they edited, or points from different maps merged?"
        )
    if covered.sum() < 0.9999:
        log.warning(
            "Strata that cover %.2f%% of the map have no labeled point, and are left out.",
            100 * (1 - covered.sum()),
        )
    hectares = float(_numbers(path, class_map, HECTARES)[kept][first].sum())
    return Strata(of_point, covered, None if np.isnan(hectares) else hectares), kept


def _numbers(path: str, class_map: ClassMap, field: str) -> np.ndarray:
    values = read_features(path, class_map.grid.crs, field)[1]
    assert values is not None
    try:
        return np.array([label_text(value) or "nan" for value in values], float)
    except ValueError:
        raise InputError(f"the field {field} of {public(path)} no longer holds numbers") from None
