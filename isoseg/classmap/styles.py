"""The sidecars from which QGIS and GDAL read a map's names, colors and attribute table."""

import re
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent, parse

from isoseg.classmap.legend import Legend

NAMES_TAG = "ISOSEG_CLASS_NAMES"
"""The metadata item in which a map itself holds its names, as JSON."""

# GDAL's codes for the type and the usage of a column.
INTEGER, REAL, TEXT = 0, 1, 2
GENERIC, PIXEL_COUNT, NAME, VALUE, RED, GREEN, BLUE, ALPHA = 0, 1, 2, 5, 6, 7, 8, 9
MOST_CATEGORIES = 2**12  # They are a list with a place for every value from 0.
_KNOWN_COLUMNS = {
    "value": (INTEGER, VALUE),
    "name": (TEXT, NAME),
    "color": (TEXT, GENERIC),
    "pixels": (REAL, PIXEL_COUNT),  # GDAL's integers stop at 2^31.
    "red": (INTEGER, RED),
    "green": (INTEGER, GREEN),
    "blue": (INTEGER, BLUE),
    "alpha": (INTEGER, ALPHA),
}


def write_qml(path: Path, legend: Legend) -> None:
    root = Element("qgis", version="3.30.0", styleCategories="Symbology")
    renderer = SubElement(
        SubElement(root, "pipe"), "rasterrenderer", type="paletted", band="1", opacity="1"
    )
    palette = SubElement(renderer, "colorPalette")
    for row in legend.rows:
        entry = {"value": str(row.value), "label": xml_text(row.name), "color": row.color}
        SubElement(palette, "paletteEntry", entry, alpha="255")
    _save(root, path)


def write_attribute_table(path: Path, legend: Legend) -> None:
    """Write GDAL's .aux.xml. GDAL may have begun it, for a CRS that a GeoTIFF cannot hold."""
    root = parse(path).getroot() if path.exists() else Element("PAMDataset")
    band = SubElement(root, "PAMRasterBand", band="1")

    names = {row.value: row.name for row in legend.rows}
    if min(names) >= 0 and max(names) < MOST_CATEGORIES:
        categories = SubElement(band, "CategoryNames")
        for value in range(max(names) + 1):
            _leaf(categories, "Category", names.get(value))

    table = SubElement(band, "GDALRasterAttributeTable", tableType="thematic")
    for index, column in enumerate([*legend.columns, "red", "green", "blue", "alpha"]):
        field = SubElement(table, "FieldDefn", index=str(index))
        kind, usage = _KNOWN_COLUMNS.get(column, (REAL, GENERIC))
        if usage == VALUE and max(map(abs, names)) >= 2**31:
            kind = REAL
        for tag, content in ("Name", column), ("Type", kind), ("Usage", usage):
            _leaf(field, tag, content)
    for index, (row, cells) in enumerate(zip(legend.rows, legend.table(), strict=True)):
        element = SubElement(table, "Row", index=str(index))
        for cell in [*cells, *row.rgb, 255]:
            _leaf(element, "F", "nan" if cell is None else cell)
    _save(root, path)


def xml_text(text: str) -> str:
    """Without the control characters that XML cannot hold."""
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", text)


def _leaf(parent: Element, tag: str, content: Any) -> None:
    SubElement(parent, tag).text = "" if content is None else xml_text(str(content))


def _save(root: Element, path: Path) -> None:
    indent(root)
    # GDAL ignores an .aux.xml that starts with a declaration.
    ElementTree(root).write(path, encoding="utf-8", xml_declaration=False)
