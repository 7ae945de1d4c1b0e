"""Landsat 4 to 9, Level-1 and Level-2."""

import json
import math
import re
from collections.abc import Sequence
from datetime import date, timedelta
from xml.etree import ElementTree

from isoseg.errors import InputError
from isoseg.locations import public
from isoseg.scene.layers import Quality
from isoseg.scene.products.family import Family, Member, Metadata
from isoseg.scene.products.folders import read_text
from isoseg.scene.sensors import MSS, SENSORS

NAME = re.compile(
    r"(?P<id>L[COTEM]0[4-9]_L\w{3}_\d{6}_\d{8}_\d{8}_\d\d_\w\w|L[COTEM][4-9]\d{13}[A-Z]{3}\d\d)"
    r"(?:_(?:(?:S[RT]_)?B(?:AND)?(?P<number>\d+)(?:_VCID_1)?|(?P<quality>QA_PIXEL))\.TIFF?"
    r"|_(?P<metadata>MTL)\.(?:TXT|XML|JSON)"
    r"|(?:_(?:S[RT]_|QA_|BQA|GM_|B6_VCID|[SV][AZ]A\b|THUMB|VER|PIXEL_QA|RADSAT).*|\.JPG))",
    re.IGNORECASE,
)
SURFACE_REFLECTANCE = 2.75e-5, -0.2
SURFACE_TEMPERATURE = 0.00341802, 149.0
# Sunlight above the atmosphere in W/(m² µm), from Chander, Markham and Helder (2009). Older
# metadata gives only radiance.
SUNLIGHT = {
    "4": {"1": 1983, "2": 1795, "3": 1539, "4": 1028, "5": 219.8, "7": 83.49},
    "5": {"1": 1983, "2": 1796, "3": 1536, "4": 1031, "5": 220.0, "7": 83.44},
    "7": {"1": 1997, "2": 1812, "3": 1533, "4": 1039, "5": 230.8, "7": 84.90, "8": 1362},
}


def identify(path: str) -> Member | None:
    folder, _, name = public(path).rpartition("/")
    if not (match := NAME.fullmatch(name)):
        return None
    band = f"B{int(match['number'])}" if match["number"] else match["quality"] and "QA_PIXEL"
    return Member(path, folder, match["id"].upper(), band, is_metadata=bool(match["metadata"]))


def describe(files: Sequence[Member]) -> Metadata:
    name = files[0].key
    collected = "_" in name
    mission = name[3 if collected else 2]
    sensor = MSS if name[1] == "M" else SENSORS.get(f"landsat{mission}", SENSORS["landsat7"])
    try:
        if collected:
            day = date.fromisoformat(name[17:25])
        else:
            day = date(int(name[9:13]), 1, 1) + timedelta(int(name[13:16]) - 1)
    except ValueError:
        raise InputError(f"the product name {name} holds no valid date") from None

    if name[5:7] == "L2":  # The same for all of Collection 2.
        scaling = {
            band: SURFACE_TEMPERATURE if role == "thermal" else SURFACE_REFLECTANCE
            for band, role in sensor.roles.items()
        }
    elif any("_SR_BAND" in public(file.path).upper() for file in files):  # Collection 1.
        scaling = dict.fromkeys(sensor.roles, (1e-4, 0.0))
    else:
        sunlight = {} if sensor is MSS else SUNLIGHT.get(mission, {})
        paths = sorted(file.path for file in files if file.is_metadata)
        scaling = _top_of_atmosphere(paths[0], sunlight, day) if paths else {}
    notes = [] if scaling else [f"{name} has no MTL that gives reflectance; values stay as stored."]
    return Metadata(name, sensor, day.isoformat(), scaling, notes)


def _top_of_atmosphere(
    path: str, sunlight: dict[str, float], day: date
) -> dict[str, tuple[float, float]]:
    fields = _fields(path)
    sun = math.sin(math.radians(fields["SUN_ELEVATION"]))
    distance = 1 - 0.01672 * math.cos(math.radians(0.9856 * (day.timetuple().tm_yday - 4)))
    scaling = {}
    for number in map(str, range(1, 10)):
        kind, factor = "REFLECTANCE", 1.0
        if f"REFLECTANCE_MULT_BAND_{number}" not in fields and number in sunlight:
            kind, factor = "RADIANCE", math.pi * distance**2 / sunlight[number]
        gain, bias = (fields.get(f"{kind}_{term}_BAND_{number}") for term in ("MULT", "ADD"))
        if gain and bias is not None and sun > 0:
            scaling[f"B{number}"] = gain * factor / sun, bias * factor / sun
    return scaling


def _fields(path: str) -> dict[str, float]:
    """The numbers of a Level-1 MTL, in any of its three forms. Only Level-2's repeats a key."""
    text = read_text(path)
    try:
        if path.lower().endswith(".xml"):
            ElementTree.fromstring(text)
        elif path.lower().endswith(".json"):
            json.loads(text)
        elif not re.search(r"END_GROUP = \w+_METADATA_FILE|^END\s*$", text, re.MULTILINE):
            raise ValueError("it has no end")
        pairs = re.findall(
            r'(\w+)(?: *= *|": *"?|>)(-?\d+\.?\d*(?:[Ee][-+]?\d+)?)(?=[\s"<,}])', text
        )
        fields = {key: float(value) for key, value in pairs}
        if "SUN_ELEVATION" not in fields:
            raise ValueError("it has no SUN_ELEVATION")
    except (ValueError, ElementTree.ParseError) as error:
        raise InputError(f"cannot read {path}: it is truncated or corrupt ({error})") from error
    return fields


# The bits are fill; then dilated cloud, cirrus, cloud and shadow.
LANDSAT = Family(identify, describe, Quality("QA_PIXEL", (0,), (1, 2, 3, 4), are_bits=True), (0,))
