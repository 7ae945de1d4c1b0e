"""What the bands of each sensor are. docs/inputs.md says how to add one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

SURFACE_ROLES = (
    *("blue", "green", "red", "rededge1", "rededge2", "rededge3"),
    *("nir", "nir2", "swir1", "swir2"),
)
OTHER_ROLES = ("aerosol", "vapor", "cirrus", "pan", "thermal", "thermal2")
ROLES = SURFACE_ROLES + OTHER_ROLES
SYNONYMS = {
    "coastal": "aerosol",
    "coastalaerosol": "aerosol",
    "nearinfrared": "nir",
    "nir1": "nir",
    "nir08": "nir2",
    "nir09": "vapor",
    "panchromatic": "pan",
    "rededge": "rededge1",
    "swir16": "swir1",
    "swir22": "swir2",
}


@dataclass(frozen=True)
class Sensor:
    title: str
    roles: dict[str, str]
    """By band name, in the sensor's order."""
    stacks: tuple[str, ...]
    """The bands that a stack without names holds, for each number of bands that is usual."""

    def band(self, text: str) -> str | None:
        """The band that a description such as B2, B02 or SR_B2 names."""
        return next((name for name in self.roles if band_code(name) == band_code(text)), None)

    def stack(self, count: int) -> list[str] | None:
        return next((s.split() for s in self.stacks if len(s.split()) == count), None)


def _roles(text: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in text.split())


MSI = Sensor(
    "Sentinel-2",
    _roles(
        "B01=aerosol B02=blue B03=green B04=red B05=rededge1 B06=rededge2 B07=rededge3 "
        "B08=nir B8A=nir2 B09=vapor B10=cirrus B11=swir1 B12=swir2"
    ),
    (
        "B02 B03 B04 B08",
        "B02 B03 B04 B08 B11 B12",
        "B02 B03 B04 B05 B06 B07 B08 B8A B11 B12",
        "B01 B02 B03 B04 B05 B06 B07 B08 B8A B09 B11 B12",
        "B01 B02 B03 B04 B05 B06 B07 B08 B8A B09 B10 B11 B12",
    ),
)
TM = Sensor(
    "Landsat TM or ETM+",
    _roles("B1=blue B2=green B3=red B4=nir B5=swir1 B6=thermal B7=swir2 B8=pan"),
    ("B1 B2 B3 B4 B5 B7", "B1 B2 B3 B4 B5 B6 B7"),
)
OLI = Sensor(
    "Landsat OLI",
    _roles(
        "B1=aerosol B2=blue B3=green B4=red B5=nir B6=swir1 B7=swir2 B8=pan B9=cirrus "
        "B10=thermal B11=thermal2"
    ),
    ("B2 B3 B4 B5 B6 B7", "B1 B2 B3 B4 B5 B6 B7", "B1 B2 B3 B4 B5 B6 B7 B8 B9 B10 B11"),
)
MSS = Sensor("Landsat MSS", _roles("B1=green B2=red B3=rededge1 B4=nir"), ("B1 B2 B3 B4",))

SENSORS = {
    "sentinel2": MSI,
    "landsat4": TM,
    "landsat5": TM,
    "landsat7": TM,
    "landsat8": OLI,
    "landsat9": OLI,
    "rgb": Sensor("RGB", _roles("B1=red B2=green B3=blue"), ("B1 B2 B3",)),
    "rgbn": Sensor("RGB and NIR", _roles("B1=red B2=green B3=blue B4=nir"), ("B1 B2 B3 B4",)),
    "bgrn": Sensor("BGR and NIR", _roles("B1=blue B2=green B3=red B4=nir"), ("B1 B2 B3 B4",)),
}


def band_code(text: str) -> str | None:
    """B2 for each of B2, B02, SR_B2, "band 2 blue" and T29UNU_B02_10m."""
    codes = re.findall(r"(?<![A-Z0-9])B(?:AND[ _]?)?0?(8A|\d{1,2})(?![A-Z0-9])", text.upper())
    return f"B{codes[0]}" if len(codes) == 1 else None


def spelled_role(text: str) -> str | None:
    """The role that a description spells out, as "B4 nir" and "Red edge 1" do."""
    words = re.split(r"[^a-z0-9]+", re.sub(r"\([^)]*nm\)", "", text.lower()))
    filler = r"b\d+a?|band\d*|sr|toa|mss|surface|reflectance"
    plain = "".join(word for word in words if not re.fullmatch(filler, word)).lstrip("0123456789")
    return plain if plain in ROLES else SYNONYMS.get(plain)


def roles_of(names: Sequence[str], sensor: Sensor | None = None) -> list[str | None]:
    """What the names say, with the sensor if one is known. Nothing is guessed."""
    sensor = sensor or (MSI if are_sentinel2(names) else None)
    coded = [sensor.roles.get(sensor.band(name) or "") if sensor else None for name in names]
    return [spelled_role(name) or role for name, role in zip(names, coded, strict=True)]


def with_nir(roles: Sequence[str | None]) -> list[str | None]:
    """The narrow near infrared stands in for the broad, which Sentinel-2 lacks at 20 and 60 m."""
    return ["nir" if role == "nir2" and "nir" not in roles else role for role in roles]


def are_sentinel2(names: Sequence[str]) -> bool:
    """B2 may be any sensor's, but B8A is not, nor are B08, B11 and B12 in Sentinel-2's company."""
    codes = {band_code(name) for name in names} - {None}
    if not all(MSI.band(str(code)) for code in codes):
        return False
    if "B8A" in codes:
        return True
    if codes == {f"B{number}" for number in range(1, len(codes) + 1)}:  # Merely counted.
        return False
    padded = any(re.search(r"(?<![A-Z0-9])B0\d", name.upper()) for name in names)
    # Harmonized Landsat pads its numbers too, but has no B08, and its B11 comes with B10.
    return "B12" in codes or (padded and ("B8" in codes or ("B11" in codes and "B10" not in codes)))
