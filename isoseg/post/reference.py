"""Reads reference data, and pairs its classes with the map's at the same places."""

import hashlib
import json
import logging
import os
from dataclasses import dataclass

import numpy as np
import rasterio
from rasterio.errors import RasterioError

from isoseg.classmap.reading import ClassMap, open_map
from isoseg.errors import InputError, UsageError, require
from isoseg.locations import public
from isoseg.options.fit import MAX_CLASSES
from isoseg.post import checkpoints
from isoseg.post.accuracy import Strata
from isoseg.post.labels import name_key, number_labels
from isoseg.post.overlay import codes_at, count_features, cross_tabulate, on_grid_of
from isoseg.vectors import LAYER, field_names, read_features

log = logging.getLogger("isoseg")

# Field names as `name_key` gives them.
CLASS_FIELDS = {"class", "classname", "label", "reference", "landcover", "cover", "truth"}
ROW_FIELDS = {"id", "fid", "ogcfid", "objectid", "gid"}
UNNAMED_ZEROS = {"0", "unclassified", "background"}


@dataclass(frozen=True)
class Samples:
    """Pairs of a map class and a reference class, and how often each was found."""

    names: list[str]
    """Of the reference classes. One without a name goes by its number."""
    codes: np.ndarray
    """The map's; 0 where it has no class."""
    labels: np.ndarray
    """Places in `names`."""
    counts: np.ndarray
    fingerprint: str
    """Tells this reference from others, whatever its file is called."""
    unlabeled: int = 0
    """Features without a class, which are not among the pairs."""
    field: str | None = None
    strata: Strata | None = None
    """For check points, each of which is a pair of its own."""

    def table(self, *, weighted: bool = False) -> np.ndarray:
        """By map code and reference class; `weighted` gives check points their share of the map."""
        amounts = self.strata.point_weights if weighted and self.strata else self.counts
        table = np.zeros((256, len(self.names)), amounts.dtype)
        np.add.at(table, (self.codes, self.labels), amounts)
        return table


def majority_names(class_map: ClassMap, samples: Samples) -> dict[int, str]:
    """For each map value that has reference data, the name of the commonest class there."""
    table = samples.table(weighted=True)
    return {
        row.value: samples.names[table[code].argmax()]
        for row, code in zip(class_map.legend.rows, class_map.codes, strict=True)
        if table[code].any()
    }


def read_samples(
    class_map: ClassMap, reference: str | os.PathLike[str], field: str | None = None
) -> Samples:
    """`reference` is a class raster, or a file of points or polygons, in any CRS."""
    path = os.fspath(reference)
    if not _is_raster(path):
        samples = _from_features(class_map, path, field)
    elif field:
        raise UsageError(f"--field is for points and polygons, and {public(path)} is a raster")
    else:
        samples = _from_raster(class_map, path)
    if not samples.codes.any():
        raise InputError(
            f"nothing that {public(path)} labels lies on a valid pixel of {public(class_map.path)};"
            " check that they show the same place, and that each has the right CRS"
        )
    return samples


def _is_raster(path: str) -> bool:
    file = path.partition(LAYER)[0]
    try:
        # GDAL would take a table of points for a raster, if they happen to lie on a grid.
        with rasterio.open(file) as dataset:
            return file == path and dataset.driver != "XYZ"
    except RasterioError:
        return file.lower().endswith((".tif", ".tiff"))  # So that the error speaks of a raster.


def _from_raster(class_map: ClassMap, path: str) -> Samples:
    with on_grid_of(class_map, open_map(path)) as reference:
        table = cross_tabulate(class_map, reference.read)
    rows = reference.legend.rows
    texts = {r.value: str(r.value) if r.name == f"Class {r.value}" else r.name for r in rows}
    # In a mask of two values, or beside a map that has a class 0, it is a class like any other.
    zero_is_class = len(rows) <= 2 or any(row.value == 0 for row in class_map.legend.rows)
    if name_key(texts.get(0, "")) in UNNAMED_ZEROS and not zero_is_class:
        log.warning("The value 0 of %s is taken to mean unlabeled.", public(path))
        texts[0] = ""
    names, labels = number_labels(texts.values())
    table, labels = table[:, np.array(reference.codes)[labels >= 0]], labels[labels >= 0]
    codes, columns = table.nonzero()
    fingerprint = _fingerprint([(row.value, row.pixels) for row in rows])
    return Samples(names, codes, labels[columns], table[codes, columns], fingerprint)


def _from_features(class_map: ClassMap, path: str, field: str | None) -> Samples:
    shapely = require("shapely", "vector")
    fields = field_names(path)
    drawn = checkpoints.recognize(fields)
    field = field or (checkpoints.LABEL if drawn else _class_field(path, fields))
    geometries, values = read_features(path, class_map.grid.crs, field)
    assert values is not None
    names, labels = number_labels(values)
    if not names:
        raise InputError(
            f"the field {field!r} of {public(path)} is empty; fill it in and save the layer,"
            " or name another with --field"
        )
    if len(names) > MAX_CLASSES:
        raise InputError(
            f"the field {field!r} of {public(path)} has {len(names):,} different values, and there"
            f" can be {MAX_CLASSES} classes; name the class field with --field"
        )
    if (shapely.get_dimensions(geometries) == 1).any():
        raise InputError(f"{public(path)} holds lines; a reference is points, polygons or a raster")

    kept = labels >= 0
    unlabeled = int((~kept).sum())
    fingerprint = _fingerprint(sorted(shapely.bounds(geometries).round(5).tolist()))
    if drawn:
        strata, kept = checkpoints.read_strata(path, class_map, kept)
        codes = codes_at(class_map, shapely.get_coordinates(shapely.centroid(geometries[kept])))
        return Samples(
            names,
            codes,
            labels[kept],
            np.ones(len(codes), int),
            fingerprint,
            unlabeled,
            field,
            strata,
        )
    table = count_features(class_map, geometries[kept], labels[kept] + 1)[:, 1:]
    codes, labels = table.nonzero()
    return Samples(names, codes, labels, table[codes, labels], fingerprint, unlabeled, field)


def _fingerprint(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]


def _class_field(path: str, fields: list[str]) -> str:
    usual = [name for name in fields if name_key(name) in CLASS_FIELDS]
    possible = usual or [name for name in fields if name_key(name) not in ROW_FIELDS] or fields
    if not possible:
        raise InputError(f"{public(path)} has no field that could hold a class")
    if len(possible) > 1:
        raise UsageError(
            f"say with --field which holds the class; {public(path)} has {', '.join(fields)}"
        )
    log.info("The classes of %s are read from its field %r.", public(path), possible[0])
    return possible[0]
