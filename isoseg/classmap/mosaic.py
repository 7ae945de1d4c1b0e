"""A VRT that shows maps with the same classes as one."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np
from rasterio import Affine

from isoseg.classmap.legend import MapClass
from isoseg.classmap.styles import xml_text
from isoseg.grid import Grid

MOST_OVERLAP = 0.85  # Neighboring Landsat paths share up to 80% near the poles.
LONGEST_SIDE = 2**31 - 1
MARK = "ISOSEG_MOSAIC"


def obstacle(grids: dict[str, Grid]) -> str | None:
    """Why these maps make no mosaic, if they do not."""
    (first, leader), *_ = grids.items()
    for name, grid in grids.items():
        if not grid.crs or grid.transform is None:
            return f"{name} has no CRS or no geotransform"
        if grid.crs != leader.crs:
            return f"{first} and {name} are in different CRSs"
        assert leader.transform
        move = ~leader.transform @ grid.transform
        if min(move.a, move.e) <= 0 or abs(move.b) * grid.height + abs(move.d) * grid.width > 0.01:
            return f"{first} and {name} are turned differently"
    _, boxes = _layout(list(grids.values()))
    if boxes.max() > LONGEST_SIDE:
        return "the scenes lie too far apart"
    areas, names = (boxes[:, 1] - boxes[:, 0]).prod(axis=1), list(grids)
    for place, (start, stop) in enumerate(boxes):
        sides = np.minimum(stop, boxes[:place, 1]) - np.maximum(start, boxes[:place, 0])
        hidden = sides.clip(min=0).prod(axis=1) > MOST_OVERLAP * areas[:place].clip(
            max=areas[place]
        )
        if hidden.any():
            return f"{names[hidden.argmax()]} and {names[place]} cover the same ground"
    return None


def _layout(grids: list[Grid]) -> tuple[Affine, np.ndarray]:
    """A transform with the finest pixels, and each grid's first and last (x, y) in them."""
    transforms = [grid.transform for grid in grids if grid.transform]
    finest = min(transforms, key=lambda transform: abs(transform.determinant))
    corners = [
        [~finest @ transform @ corner for corner in ((0, 0), (grid.width, grid.height))]
        for grid, transform in zip(grids, transforms, strict=True)
    ]
    boxes = np.round(corners, 3)
    origin = np.floor(boxes.min(axis=(0, 1)))
    return finest @ Affine.translation(*origin), boxes - origin


def write_mosaic(path: Path, grids: dict[str, Grid], classes: Sequence[MapClass]) -> None:
    """`grids` are by the names of files beside the VRT. Where two have a class, the later shows."""
    transform, boxes = _layout(list(grids.values()))
    width, height = np.ceil(boxes.max(axis=(0, 1))).astype(int)
    root = Element("VRTDataset", rasterXSize=str(width), rasterYSize=str(height))
    crs = next(iter(grids.values())).crs
    assert crs
    SubElement(root, "SRS").text = crs.to_wkt()
    SubElement(root, "GeoTransform").text = ", ".join(repr(float(n)) for n in transform.to_gdal())
    SubElement(SubElement(root, "Metadata"), "MDI", key=MARK).text = "YES"
    band = SubElement(root, "VRTRasterBand", dataType="Byte", band="1")
    SubElement(band, "NoDataValue").text = "0"
    SubElement(band, "ColorInterp").text = "Palette"
    names, colors = SubElement(band, "CategoryNames"), SubElement(band, "ColorTable")
    by_value = {item.value: item for item in classes}
    for item in map(by_value.get, range(max(by_value) + 1)):
        SubElement(names, "Category").text = xml_text(item.name) if item else ""
        rgba = (*item.rgb, 255) if item else (0, 0, 0, 0)
        SubElement(colors, "Entry", {f"c{n}": str(part) for n, part in enumerate(rgba, 1)})

    for (name, grid), (start, stop) in zip(grids.items(), boxes, strict=True):
        source = SubElement(band, "ComplexSource")
        SubElement(source, "SourceFilename", relativeToVRT="1").text = f"./{name}"
        SubElement(source, "SourceBand").text = "1"
        SubElement(source, "SrcRect", _rectangle(0, 0, grid.width, grid.height))
        SubElement(source, "DstRect", _rectangle(*start, *(stop - start)))
        SubElement(source, "NODATA").text = "0"
    indent(root)
    ElementTree(root).write(path, encoding="utf-8", xml_declaration=False)


def _rectangle(*numbers: float) -> dict[str, str]:
    keys = "xOff", "yOff", "xSize", "ySize"
    return {key: f"{number:.14g}" for key, number in zip(keys, numbers, strict=True)}


def is_own_mosaic(path: Path) -> bool:
    return MARK.encode() in path.read_bytes()
