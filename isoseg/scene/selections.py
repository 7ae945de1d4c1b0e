"""What --mask and --exclude name: a file, values of its band, or values of the scene's own."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from isoseg.errors import InputError, require
from isoseg.grid import Grid
from isoseg.locations import absolute, is_remote, local_file, public
from isoseg.vectors import LAYER, read_features

VECTOR_SUFFIXES = (
    *(".shp", ".gpkg", ".geojson", ".json", ".kml", ".kmz", ".gml", ".fgb", ".gdb"),
    *(".zip", ".sqlite", ".tab", ".mif", ".dxf", ".parquet", ".geojsonl"),
)
NUMBER = r"-?\d+(?:\.\d+)?"
WITH_VALUES = re.compile(rf"(.+)= *({NUMBER}(?: *, *{NUMBER})*)")


@dataclass(frozen=True)
class Selection:
    file: str | None
    band: str | None = None
    values: tuple[float, ...] = ()

    @classmethod
    def parse(cls, text: str) -> "Selection":
        """FILE, BAND=VALUES, FILE=VALUES or FILE:BAND=VALUES."""
        match = WITH_VALUES.fullmatch(text)
        if not match or LAYER in text or local_file(text) == text:
            return cls(text)
        head = match[1].strip()
        values = tuple(float(item) if "." in item else int(item) for item in match[2].split(","))
        file, _, band = head.rpartition(":")
        if is_remote(head):  # Its query may end in a number too.
            return cls(file, band, values) if "://" in file and band.isalnum() else cls(text)
        if local_file(file):
            return cls(file, band, values)
        is_file = re.search(r"[/\\]|\.[A-Za-z]\w*(?::\w+)?$", head)
        return cls(head, None, values) if is_file else cls(None, head, values)

    def __str__(self) -> str:
        """Without secrets."""
        head = ":".join(filter(None, [self.file and public(self.file), self.band]))
        return f"{head}={','.join(map(str, self.values))}" if self.values else head

    def anywhere(self) -> "Selection":
        """With an absolute path."""
        file, bar, layer = (self.file or "").partition(LAYER)
        return replace(self, file=absolute(file) + bar + layer) if self.file else self

    @property
    def is_vector(self) -> bool:
        file, layer, _ = public(self.file or "").partition(LAYER)
        return not self.values and (bool(layer) or Path(file).suffix.lower() in VECTOR_SUFFIXES)

    def polygons(self, grid: Grid, warn: Callable[[str], None]) -> np.ndarray:
        """In the grid's CRS."""
        shapely = require("shapely", "vector")
        if grid.transform is None:
            raise InputError(f"{self} cannot be placed on a scene that has no geotransform")
        geometries, _ = read_features(str(self.file), grid.crs, warn=warn)
        parts = shapely.get_parts(shapely.get_parts(geometries))
        polygons = parts[shapely.get_type_id(parts) == shapely.GeometryType.POLYGON]
        if not len(polygons):
            raise InputError(f"{self} holds no polygon; buffer its points or lines first")
        return polygons
