"""Sentinel-2 L1C and L2A, as a .SAFE folder or in Earth Search's layout."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from isoseg.errors import InputError
from isoseg.locations import public
from isoseg.scene.layers import Quality
from isoseg.scene.products.family import Family, Member, Metadata
from isoseg.scene.products.folders import read_text
from isoseg.scene.sensors import MSI, are_sentinel2

IMAGE = re.compile(
    r"(?:L2A_)?(?:(?P<key>T\d\d[A-Z]{3}_\d{8}T\d{6})_)?"
    r"(?:(?P<band>B0[1-9]|B1[0-2]|B8A|SCL)|AOT|WVP|TCI|(?:L2A_)?PVI|MSK_\w+|(?:CLD|SNW)\w*"
    r"|thumbnail|preview)(?:_(?P<resolution>\d\d)m)?\.(?:jp2|tiff?|jpg)",
    re.IGNORECASE,
)
METADATA = re.compile(r"MTD_MSIL\w\w\.xml|product_metadata\.xml|(?!tile)[^.]*\.(?:geo)?json")
TOP = re.compile(r"(.*?\.SAFE)/|(.*)/GRANULE/|(.*)/R\d0m/")
PRODUCT_NAME = re.compile(r"S2[A-D]_\w*L(?:1C|2A)")
FIRST_WITH_OFFSET = 4.0  # Processing baseline.
RESOLUTIONS = {
    **dict.fromkeys(["B02", "B03", "B04", "B08"], 10),
    **dict.fromkeys(["B05", "B06", "B07", "B8A", "B11", "B12"], 20),
    **dict.fromkeys(["B01", "B09", "B10"], 60),
}
Scaling = dict[str, tuple[float, float]]


def identify(path: str) -> Member | None:
    folder, _, name = public(path).rpartition("/")
    top = TOP.match(f"{folder}/")
    folder = top[top.lastindex or 0] if top else folder
    if image := IMAGE.fullmatch(name):
        key, band = "" if top else image["key"] or "", image["band"] and image["band"].upper()
        return Member(path, folder, key, band, int(image["resolution"] or 0))
    if METADATA.fullmatch(name):
        return Member(path, folder, is_metadata=True)
    return Member(path, folder) if top and not name.lower().endswith((".tif", ".vrt")) else None


def describe(files: Sequence[Member]) -> Metadata | None:
    bands = [file for file in files if file.band]
    name = Path(files[0].folder).name
    image = IMAGE.fullmatch(Path(public(bands[0].path)).name)
    key = image and image["key"]
    name = key if key and not PRODUCT_NAME.match(name) else name
    day = _date(key or name)
    # An item comes first: it knows whether its files still have the offset that the XML lists.
    for path in sorted((f.path for f in files if f.is_metadata), key=lambda p: p.endswith(".xml")):
        if found := (_from_xml if path.endswith(".xml") else _from_item)(path, key):
            return Metadata(name, MSI, _date(found[0]) or day, found[1])

    if baseline := re.match(r"S2._MSIL.*?_N(\d{4})_", name):
        return Metadata(name, MSI, day, _by_baseline(int(baseline[1]) / 100))
    codes = [str(file.band) for file in bands]
    if key or PRODUCT_NAME.match(name) or "SCL" in codes or are_sentinel2(codes):
        note = f"{name} has no metadata that gives reflectance; values stay as its files give them."
        return Metadata(name, MSI, day, {}, [note])
    return None


def _date(text: str) -> str | None:
    match = re.search(r"(?<!\d)(20\d\d)-?(\d\d)-?(\d\d)(?!\d)", text)
    return "-".join(match.groups()) if match else None


def _by_baseline(baseline: float) -> Scaling:
    return dict.fromkeys(MSI.roles, (1e-4, -0.1 if baseline >= FIRST_WITH_OFFSET else 0.0))


def _is_other(key: str | None, start: str) -> bool:
    """Whether loose files of the tile and time `key` lie beside another day's metadata."""
    return bool(key and _date(start) and _date(key) != _date(start))


def _from_xml(path: str, key: str | None) -> tuple[str, Scaling] | None:
    try:
        elements = list(ElementTree.fromstring(read_text(path)).iter())
        texts = {item.tag.rpartition("}")[2]: item.text or "" for item in elements}
        tags = "BOA_QUANTIFICATION_VALUE", "L2A_BOA_QUANTIFICATION_VALUE", "QUANTIFICATION_VALUE"
        unit = next((float(texts[tag]) for tag in tags if tag in texts), 10_000)
        offsets = {
            int(item.attrib["band_id"]): float(item.text or "")
            for item in elements
            if item.tag.endswith("_ADD_OFFSET")
        }
        scaling = {band: (1 / unit, offsets.get(n, 0) / unit) for n, band in enumerate(MSI.roles)}
    except (ElementTree.ParseError, KeyError, ValueError, ZeroDivisionError) as error:
        raise InputError(f"cannot read {path}: it is truncated or corrupt ({error})") from error
    start = texts.get("PRODUCT_START_TIME", "")
    return None if _is_other(key, start) else (start, scaling)


def _from_item(path: str, key: str | None) -> tuple[str, Scaling] | None:
    """From a STAC item. Any other JSON gives None."""
    text = read_text(path)
    if not re.search(r'"s2:|"sentinel:|"earthsearch:|"sentinel-2', text):
        return None
    try:
        item: dict[str, Any] = json.loads(text)
        if "properties" not in item:
            return None
        properties = item["properties"]
        scaling = _by_baseline(float(properties.get("s2:processing_baseline", 0)))
        for asset in item.get("assets", {}).values():
            listed, member = asset.get("raster:bands", [{}])[0], identify(asset.get("href", ""))
            if member and member.band in scaling and "scale" in listed:
                scaling[member.band] = float(listed["scale"]), float(listed.get("offset", 0))
        if any(value for name, value in properties.items() if name.endswith("boa_offset_applied")):
            scaling = {band: (scale, 0.0) for band, (scale, _) in scaling.items()}
        start = str(properties.get("datetime"))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"cannot read {path}: it is truncated or corrupt ({error})") from error
    return None if _is_other(key, start) else (start, scaling)


# The classes are no data and defective; then shadow, two of cloud, and cirrus.
SCL = Quality("SCL", (0, 1), (3, 8, 9, 10), buffer=120)
SENTINEL2 = Family(identify, describe, SCL, (0, 65535), RESOLUTIONS)
