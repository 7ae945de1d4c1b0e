"""What a raster says of its classes: attribute table, category names and color table."""

import json
import math
from dataclasses import dataclass, field
from typing import Any
from xml.etree.ElementTree import Element, fromstring

import rasterio.shutil
from rasterio.io import MemoryFile

from isoseg.classmap import styles
from isoseg.classmap.tally import Spectra

OWN_COLUMNS = ["value", "name", "color", "pixels", "percent", "area_ha"]


@dataclass
class ClassTable:
    """Each mapping is by class value, and holds only what the file states."""

    names: dict[int, str] = field(default_factory=dict)
    colors: dict[int, str] = field(default_factory=dict)
    pixels: dict[int, int] = field(default_factory=dict)
    """This and the rest come only from a table that isoseg wrote."""
    bands: tuple[str, ...] = ()
    spectra: Spectra = field(default_factory=dict)


def read_class_table(dataset: Any) -> ClassTable:
    # rasterio has no call for these, but GDAL spells them out in a VRT, whatever the format.
    with MemoryFile(ext="vrt") as description:
        rasterio.shutil.copy(dataset, description.name, driver="VRT")
        band = fromstring(styles.xml_text(description.read().decode(errors="replace")))
    table = ClassTable()
    for value, entry in enumerate(band.iterfind("VRTRasterBand/ColorTable/Entry")):
        table.colors[value] = _color([float(entry.get(f"c{n}", 0)) for n in (1, 2, 3)])
    palette = dict(table.colors)
    for value, category in enumerate(band.iterfind("VRTRasterBand/CategoryNames/Category")):
        table.names[value] = category.text or ""
    for attributes in band.iterfind("VRTRasterBand/GDALRasterAttributeTable"):
        _add_attributes(table, attributes)
    names = _embedded_names(dataset)
    if names and any(table.names.get(value) != name for value, name in names.items()):
        # The .aux.xml is lost, or QGIS wrote that of an earlier map back when it closed the layer.
        return ClassTable(names, palette or table.colors)
    return table


def _embedded_names(dataset: Any) -> dict[int, str]:
    try:
        names = json.loads(dataset.tags()[styles.NAMES_TAG])
        return {int(value): styles.xml_text(name) for value, name in names.items()}
    except (AttributeError, KeyError, TypeError, ValueError):
        return {}


def _add_attributes(table: ClassTable, attributes: Element) -> None:
    fields = attributes.findall("FieldDefn")
    titles = [item.findtext("Name", "") for item in fields]
    kinds = [int(item.findtext("Type", "0")) for item in fields]
    usages = [int(item.findtext("Usage", "0")) for item in fields]

    def column(usage: int, title: str) -> int | None:
        by_usage = (i for i in range(len(fields)) if usages[i] == usage)
        by_title = (i for i in range(len(fields)) if titles[i].lower() == title)
        return next(by_usage, next(by_title, None))

    value_at, name_at = column(styles.VALUE, "value"), column(styles.NAME, "name")
    if name_at is None and styles.TEXT in kinds:
        name_at = kinds.index(styles.TEXT)
    primaries = (styles.RED, "red"), (styles.GREEN, "green"), (styles.BLUE, "blue")
    rgb_at = [at for primary in primaries if (at := column(*primary)) is not None]
    first, step = float(attributes.get("Row0Min", 0)), float(attributes.get("BinSize", 1))
    own = titles[: len(OWN_COLUMNS)] == OWN_COLUMNS
    means = [i for i, title in enumerate(titles[:-1]) if own and title.endswith("_mean")]
    table.bands = tuple(titles[i].removesuffix("_mean") for i in means)

    spectra = {}
    for index, row in enumerate(attributes.iterfind("Row")):
        cells = [cell.text or "" for cell in row]
        try:
            value = int(first + index * step if value_at is None else float(cells[value_at]))
            if name_at is not None and cells[name_at].strip():
                table.names[value] = cells[name_at]
            if len(rgb_at) == 3:
                rgb = [float(cells[at]) for at in rgb_at]
                fractions = kinds[rgb_at[0]] == styles.REAL and max(rgb) <= 1
                table.colors[value] = _color([255 * part for part in rgb] if fractions else rgb)
            if own:
                table.pixels[value] = int(float(cells[OWN_COLUMNS.index("pixels")]))
                mean, std = (tuple(float(cells[i + shift]) for i in means) for shift in (0, 1))
                if not any(map(math.isnan, mean)):
                    spectra[value] = mean, std
        except (ValueError, OverflowError):
            continue  # A row that holds no class, such as one for nodata.
    table.spectra = spectra


def _color(rgb: list[float]) -> str:
    return "#" + bytes(min(max(round(part), 0), 255) for part in rgb).hex()
