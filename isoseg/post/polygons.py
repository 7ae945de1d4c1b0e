"""A class map's patches as features, and their style."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from isoseg.classmap.legend import Legend
from isoseg.classmap.reading import ClassMap
from isoseg.classmap.styles import xml_text
from isoseg.parallel import Workers
from isoseg.post.layers import Batch
from isoseg.post.placing import placement, transformed
from isoseg.post.tracing import Pieces, trace

LONGEST_EDGE = 16  # In pixels.


def polygon_features(class_map: ClassMap, workers: Workers, *, bendable: bool) -> Iterator[Batch]:
    """`bendable` cuts long edges into steps, so that they keep their course in another CRS."""
    import shapely

    transform, rows = placement(class_map), class_map.legend.rows
    values = np.array([row.value for row in rows], np.int64)
    names = np.array([row.name for row in rows], object)

    def features(pieces: Pieces) -> Batch:
        whole = pieces.joined()
        polygons = shapely.segmentize(whole.polygons, LONGEST_EDGE) if bendable else whole.polygons
        places = np.searchsorted(class_map.codes, whole.codes)
        return {
            "value": values[places],
            "name": names[places],
            "area_ha": whole.hectares,
            "geometry": shapely.to_wkb(transformed(polygons, transform)),
        }

    # GDAL's tracing holds the interpreter's lock, but shapely can work beside it.
    return workers.map(features, (pieces for pieces in trace(class_map) if len(pieces.codes)))


def polygon_style(legend: Legend) -> str:
    """QML that fills each class with its color."""
    root = Element("qgis", version="3.30.0", styleCategories="Symbology")
    renderer = SubElement(root, "renderer-v2", type="categorizedSymbol", attr="value")
    categories, symbols = SubElement(renderer, "categories"), SubElement(renderer, "symbols")
    for index, row in enumerate(legend.rows):
        entry = {"value": str(row.value), "label": xml_text(row.name), "symbol": str(index)}
        SubElement(categories, "category", entry, render="true")
        symbol = SubElement(symbols, "symbol", type="fill", name=str(index), alpha="1")
        fill = SubElement(symbol, "layer", {"class": "SimpleFill", "enabled": "1"})
        settings = SubElement(fill, "Option", type="Map")
        # Outlines would hide the fills of small patches.
        color = ",".join(map(str, [*row.rgb, 255]))
        for name, value in {"color": color, "style": "solid", "outline_style": "no"}.items():
            SubElement(settings, "Option", type="QString", name=name, value=value)
    return tostring(root, "unicode")
