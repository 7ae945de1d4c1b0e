"""Every band that the inputs offer, with its name and role and whether it is a feature."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from rasterio.windows import Window

from isoseg.errors import InputError, UsageError
from isoseg.locations import stem
from isoseg.options.scene import SceneOptions
from isoseg.scene.layers import Layer
from isoseg.scene.probing import Probe
from isoseg.scene.products.finding import Product, sort_inputs
from isoseg.scene.raster import Raster
from isoseg.scene.sensors import SENSORS, band_code, roles_of, spelled_role

MAX_BANDS = 1000
PLACEHOLDER = re.compile(r"(?:band|layer|channel)?[ _]?\d*", re.IGNORECASE)
QUALITY_NAME = re.compile(r"(?:.*[ _.])?(?:c?fmask|scl|b?qa(?:60|_\w+)?|msk_\w+)", re.IGNORECASE)
COLORS = ("red", "green", "blue")
CODES = "holds codes"


def check_band_count(count: int, name: str) -> None:
    if count > MAX_BANDS:
        raise InputError(
            f"{name} has {count:,} bands, and the limit is {MAX_BANDS:,}; choose some with --bands"
        )


class Catalog:
    def __init__(self, names: Sequence[str], options: SceneOptions) -> None:
        self._options = options
        self._rasters: dict[str, Raster] = {}
        self._probes: dict[str, Probe] = {}
        self._sources = sort_inputs(names)
        self.count = len(self._sources)
        """Of products and plain files."""
        self.products = [source for source in self._sources if isinstance(source, Product)]
        self.layers: list[Layer] = []
        self.area: Callable[[Raster], Window] = lambda r: Window(0, 0, r.grid.width, r.grid.height)
        """The part of a file that may be looked at."""

    def raster(self, path: str) -> Raster:
        if path not in self._rasters:
            self._rasters[path] = Raster(path)
        return self._rasters[path]

    def probe(self, path: str) -> Probe:
        if path not in self._probes:
            self._probes[path] = Probe(self.raster(path), self.area(self.raster(path)))
        return self._probes[path]

    def close(self) -> None:
        self._probes.clear()
        for raster in self._rasters.values():
            raster.handles.close()

    def list_layers(self, *, limited: bool) -> None:
        """From names and tags alone. If `limited`, too many bands are refused at once."""
        files = [source for source in self._sources if isinstance(source, str)]
        if limited:
            check_band_count(len(files), "the stack")
        labels = _file_labels(files)
        for place, source in enumerate(self._sources, 1):
            if isinstance(source, Product):
                layers = source.layers(self._options.resolution)
                for layer in layers if len(self.products) > 1 else ():
                    layer.aliases += (layer.name,)
                    layer.name += f" {source.metadata.date or f'date {place}'}"
            else:
                raster = self.raster(source)
                if limited:
                    check_band_count(len(self.layers) + raster.count, raster.name)
                layers = _file_layers(source, raster, labels[source] * (len(self._sources) > 1))
            self.layers += layers
        if len(self._sources) > 1 or not self.products:
            numbered = [layer for layer in self.layers if not layer.quality]
            for number, layer in enumerate(numbered, 1):
                layer.number = number

    def examine(self) -> None:
        """Tell features from masks and codes in the plain files, and settle every name."""
        plain = [layer for layer in self.layers if not layer.product]
        options = self._options
        if not options.bands or options.sensor or options.band_names:
            self._find_codes(plain)
        for layer in plain:
            tagged = self.raster(layer.path).colors[layer.index - 1] == "alpha"
            if tagged and not layer.role and self.probe(layer.path).is_alpha(layer.index):
                layer.unused, layer.is_mask = "alpha", True
            elif tagged:
                layer.notes.append(f"Band {layer.number} is tagged as alpha, but holds an image.")
        if (options.sensor or options.band_names) and plain:
            self._name(plain)
        self._give_roles(plain)
        seen: Counter[str] = Counter()
        for layer in self.layers:
            name = layer.name
            while seen[layer.name.casefold()]:
                seen[name.casefold()] += 1
                layer.name = f"{name} ({seen[name.casefold()]})"
            seen[layer.name.casefold()] += 1

    def _find_codes(self, plain: list[Layer]) -> None:
        if len(self.layers) < 2:
            return
        for path in dict.fromkeys(layer.path for layer in plain):
            self.probe(path).patches(range(1, self.raster(path).count + 1))  # In one read.
        if self.products or any(self.probe(item.path).is_continuous(item.index) for item in plain):
            for layer in plain:
                probe = self.probe(layer.path)
                if not layer.role and (
                    QUALITY_NAME.fullmatch(layer.name) or probe.holds_codes(layer.index)
                ):
                    layer.unused = CODES

    def _name(self, plain: list[Layer]) -> None:
        """The names may cover every band, or leave out the masks, or the codes as well."""
        sensor = self._options.sensor
        names: Sequence[str] | None = self._options.band_names
        if sensor and sensor not in SENSORS:
            raise UsageError(f"--sensor: expected one of {', '.join(SENSORS)}, not {sensor!r}")
        features = [layer for layer in plain if not layer.unused]
        groups = features, [layer for layer in plain if not layer.is_mask], plain
        if sensor and not names:
            if any(layer.named and SENSORS[sensor].band(layer.name) for layer in plain):
                return
            names = next(filter(None, (SENSORS[sensor].stack(len(g)) for g in groups[:2])), None)
            if not names:
                usual = " or ".join(str(len(stack.split())) for stack in SENSORS[sensor].stacks)
                raise UsageError(
                    f"--sensor {sensor} fits a stack of {usual} bands, not {len(features)}; "
                    "say which they are with --band-names"
                )
        assert names
        group = next((group for group in groups if len(group) == len(names)), None)
        if group is None:
            raise UsageError(f"--band-names has {len(names)} names for {len(plain)} bands")
        for layer, name in zip(group, names, strict=True):
            layer.name, layer.named, layer.role = name, True, None

    def _give_roles(self, plain: list[Layer]) -> None:
        named = [layer for layer in plain if layer.named]
        sensor = SENSORS.get(self._options.sensor or "")
        for layer, role in zip(named, roles_of([item.name for item in named], sensor), strict=True):
            layer.role = role or layer.role  # A file's name may have been added to the band's.
            layer.unused = None if role and layer.unused == CODES else layer.unused
        for path in dict.fromkeys(layer.path for layer in plain):
            colors = self.raster(path).colors
            layers = [layer for layer in plain if layer.path == path]
            # GDAL calls any four bytes RGBA, so a false alpha band discredits the colors too.
            guessed = any(colors[item.index - 1] == "alpha" and not item.is_mask for item in layers)
            described = any(layer.named for layer in layers if not layer.is_mask)
            if set(COLORS) <= set(colors) and not guessed and not described:
                for layer in layers:
                    color = colors[layer.index - 1]
                    if color in COLORS:
                        layer.role, layer.unused = color, None


def _file_labels(paths: Sequence[str]) -> dict[str, str]:
    """What tells the files apart: B4 for scene_B4.tif, where that is enough."""
    stems = [stem(path) for path in paths]
    codes = [re.search(r"(?<![a-z0-9])B\d\w?(?![a-z0-9])", name, re.IGNORECASE) for name in stems]
    short = [
        code[0] if code and band_code(name) else spelled_role(re.split("[ _.-]", name)[-1]) or name
        for code, name in zip(codes, stems, strict=True)
    ]
    return dict(zip(paths, short if len(set(short)) == len(short) else stems, strict=True))


def _file_layers(path: str, raster: Raster, label: str) -> list[Layer]:
    """`label` stands for the file, if there are others."""
    layers = []
    for index, description in enumerate(raster.descriptions, 1):
        text = " ".join((description or "").split())
        named = not PLACEHOLDER.fullmatch(text)
        own = text if named else f"band {index}"
        if label and raster.count == 1:
            name, named = text if spelled_role(text) or (band_code(text) and named) else label, True
        else:
            name = f"{own} {label}".strip()
        role = spelled_role(text) if named else None
        layers.append(Layer(path, index, name, role, named=named, aliases=(own,) * bool(text)))
    return layers
