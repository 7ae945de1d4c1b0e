"""Sorts the inputs into products and plain files."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from isoseg.errors import InputError
from isoseg.locations import absolute, local_file
from isoseg.scene.layers import Layer
from isoseg.scene.products import folders
from isoseg.scene.products.family import Family, Member, Metadata
from isoseg.scene.products.landsat import LANDSAT
from isoseg.scene.products.sentinel2 import SENTINEL2
from isoseg.scene.sensors import SURFACE_ROLES, band_code

log = logging.getLogger("isoseg")

FAMILIES = (LANDSAT, SENTINEL2)
# What a glob picks up beside rasters.
SIDECARS = (
    *(".xml", ".json", ".txt", ".hdr", ".ovr", ".msk", ".prj", ".rpb", ".rrd", ".safe"),
    *(".tfw", ".jgw", ".pgw", ".j2w", ".wld", ".qml", ".csv", ".html", ".md", ".gtf"),
)
DIRECTORY_FORMATS = ("hdr.adf", ".zgroup", ".zarray", "zarr.json")  # Folders that GDAL opens.


@dataclass(frozen=True)
class Product:
    family: Family
    metadata: Metadata
    files: list[Member]
    """All that it has, whether or not the user named them."""
    given: list[Member]

    def _bands(self, files: Iterable[Member]) -> list[str]:
        bands = (file.band for file in files if file.band in self.metadata.sensor.roles)
        return list(dict.fromkeys(map(str, bands)))

    def _is_surface(self, band: str) -> bool:
        return self.metadata.sensor.roles[band] in SURFACE_ROLES

    def layers(self, resolution: float | None) -> list[Layer]:
        """Its bands, and last its quality layer."""
        roles = self.metadata.sensor.roles
        named, present = self._bands(self.given), self._bands(self.files)
        surface = set(filter(self._is_surface, present))
        whole = not named or (bool(surface) and surface <= set(named))
        # Files that were picked one by one are all wanted, and a glob's are not.
        globbed = whole or any(not file.band and not file.is_metadata for file in self.given)
        bands = [band for band in roles if band in (named or present)] if globbed else named

        layers = []
        for place, band in enumerate(bands, 1):
            file = _version(self.given if named else self.files, band, resolution or 0)
            code = str(band_code(band))
            number = (int(code[1:]) if code[1:].isdecimal() else None) if globbed else place
            layer = Layer(file.path, 1, band, roles[band], number, aliases=(code, f"SR_{code}"))
            layer.product, layer.fill = self.metadata.name, self.family.fill
            layer.scaling, layer.notes = self.metadata.scaling.get(band), list(self.metadata.notes)
            if globbed and not self._is_surface(band):
                layer.unused = f"{roles[band]}, not a surface band"
            if whole and file.resolution > max(
                self.family.resolutions.get(band, 0), resolution or 0
            ):
                layer.notes.append(
                    f"{layer.product} lacks finer files, so bands are read at {file.resolution} m."
                )
            layers.append(layer)

        quality = self.family.quality
        if any(file.band == quality.name for file in self.files):
            finest = min(
                f.resolution for f in self.given + self.files * (not named) if f.band in bands
            )
            file = _version(self.files, quality.name, max(finest, resolution or 0))
            layer = Layer(file.path, 1, quality.name, unused="a quality layer", is_mask=True)
            layer.product, layer.quality = self.metadata.name, quality
            layers.append(layer)
        return layers

    def missing(self) -> list[str]:
        """The surface bands that it lacks, unless the user picked only some of those it has."""
        named, present = self._bands(self.given), self._bands(self.files)
        if named and set(filter(self._is_surface, present)) - set(named):
            return []
        return [b for b in self.metadata.sensor.roles if self._is_surface(b) and b not in present]


def _version(files: Iterable[Member], band: str, resolution: float) -> Member:
    """The coarsest file of a band that is fine enough, or else its finest."""
    versions = sorted((f for f in files if f.band == band), key=lambda file: file.resolution)
    enough = [file for file in versions if file.resolution <= resolution]
    return max(enough, key=lambda file: file.resolution) if enough else versions[0]


def sort_inputs(names: Sequence[str]) -> list[Product | str]:
    """Products and plain files in the order given, except that products come by date."""
    listings = {name: folders.members(absolute(name)) for name in names if _is_listed(name)}
    paths = {name: listings.get(name, [_portable(name)]) for name in names}
    given = [path for name in names for path in paths[name]]
    known = [path for listing in listings.values() for path in listing]
    products = [product for family in FAMILIES for product in _products(family, given, known)]
    owners = {file.path: product for product in products for file in product.given}

    found: list[Product | str] = []
    by_date = iter(sorted(products, key=lambda product: product.metadata.date or ""))
    seen: set[int] = set()
    for name in names:
        mine = {id(owners[path]) for path in paths[name] if path in owners}
        found += [next(by_date) for _ in mine - seen]
        seen |= mine
        if mine or (name in listings and any(_inside(name, p) for p in products)):
            continue
        if name in listings:
            raise InputError(
                f"{name} holds no Sentinel-2 or Landsat product; name the raster files themselves"
            )
        if len(names) > 1 and name.lower().endswith(SIDECARS) and local_file(name):
            log.info("Skipping %s, which is no raster.", name)
        else:
            found.append(name)
    return found or list(names)


def _is_listed(name: str) -> bool:
    return folders.is_container(name) and not any(
        Path(name, marker).exists() for marker in DIRECTORY_FORMATS
    )


def _portable(name: str) -> str:
    return Path(absolute(name)).as_posix() if local_file(name) == name else name


def _inside(name: str, product: Product) -> bool:
    return Path(absolute(name)).is_relative_to(product.files[0].folder)


def _products(family: Family, given: list[str], listed: list[str]) -> list[Product]:
    groups: dict[tuple[str, str], list[Member]] = defaultdict(list)
    for member in filter(None, map(family.identify, dict.fromkeys(given))):
        groups[member.folder, member.key].append(member)
    products = []
    for (folder, key), members in groups.items():
        # Only a .SAFE has its files further down.
        depth = folders.DEPTH if any(Path(m.path).parent != Path(folder) for m in members) else 0
        depth = folders.DEPTH if Path(folder, "GRANULE").is_dir() else depth
        around = folders.members(folder, depth) if Path(folder).is_dir() and folder else listed
        others = filter(None, map(family.identify, around))
        mine = [
            m for m in others if m.folder == folder and (m.key == key or (not m.key and not m.band))
        ]
        files = list(dict.fromkeys([*members, *mine]))
        spectral = [f for f in files if f.band and f.band != family.quality.name]
        wanted = any(member in spectral or member.is_metadata for member in members)
        if spectral and wanted and (metadata := family.describe(files)):
            unkeyed = groups.get((folder, ""), []) if key else []
            extras = [member for member in unkeyed if not member.band]
            products.append(Product(family, metadata, files, members + extras))
    return products
