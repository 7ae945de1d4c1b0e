"""A scene whose pixels are in an array, in memory or lazy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from rasterio.windows import Window

from isoseg.errors import InputError, UsageError, require
from isoseg.grid import Grid
from isoseg.options.base import flag
from isoseg.options.scene import SceneOptions
from isoseg.scene.base import Band, Scene, Tile, all_of
from isoseg.scene.catalog import CODES, PLACEHOLDER, QUALITY_NAME, check_band_count
from isoseg.scene.choosing import choose
from isoseg.scene.layers import Layer
from isoseg.scene.raster import HUGE
from isoseg.scene.sensors import SENSORS, roles_of

NAME = "the array"
OPTIONS = ("bands", "band_names", "sensor", "nodata")
SPATIAL = (("y", "x"), ("latitude", "longitude"), ("lat", "lon"))
NEGATIVE_FILL = (-9999, -32768)


def is_array(data: Any) -> bool:
    """An array or a Series of text holds paths."""
    return hasattr(data, "data_vars") or getattr(getattr(data, "dtype", 0), "kind", "O") not in "OU"


@dataclass(eq=False)
class ArrayScene(Scene):
    data: Any
    """(band, row, column). It may hold only a part of the grid, which begins at `origin`."""
    grid: Grid
    bands: tuple[Band, ...]
    gaps: list[list[float]]
    """For each band, the values that stand for no data."""
    blanks: tuple[int, ...]
    """A pixel that holds one of these in every band is fill."""
    origin: tuple[int, int] = (0, 0)

    def __post_init__(self) -> None:
        self.name, self.files, self.dtype = NAME, (), self.data.dtype.newbyteorder("=")
        if self.dtype in (bool, np.float16):
            self.dtype = np.dtype(np.float32)
        lazy = hasattr(self.data, "chunksize")
        self.block_shape = self.data.chunksize[1:] if lazy else (1, self.grid.width)

    def read(self, window: Window) -> Tile:
        top, left = window.row_off - self.origin[0], window.col_off - self.origin[1]
        part = self.data[:, top : top + window.height, left : left + window.width]
        part = part.compute() if hasattr(part, "compute") else part
        # The kernels are compiled for arrays that can be written.
        pixels = np.require(np.asarray(part), self.dtype, ["C", "W"])
        masks = [band != gap for band, gaps in zip(pixels, self.gaps, strict=True) for gap in gaps]
        masks += [(pixels != blank).any(axis=0) for blank in self.blanks]
        if np.ma.is_masked(part):
            masks.append(~part.mask.any(axis=0))
        if self.dtype.kind == "f":
            masks += [np.abs(band) < HUGE for band in pixels]
        return Tile(pixels, all_of(masks))

    def close(self) -> None:
        """It holds no file."""


def as_bands(data: Any) -> Any:
    """A DataArray of three dimensions, in the order (band, y, x), from any that can be one."""
    if hasattr(data, "data_vars"):  # As odc-stac loads them.
        planes = {name: item for name, item in data.data_vars.items() if item.ndim > 1}
        data = data[list(planes)].to_dataarray("band")
        data = data.assign_coords(band=[_variable_name(*pair) for pair in planes.items()])
        data = data.assign_attrs(
            nodatavals=[_nodata(item) for item in planes.values()],
            scales=[item.attrs.get("scale_factor", 1.0) for item in planes.values()],
            offsets=[item.attrs.get("add_offset", 0.0) for item in planes.values()],
        )
    spatial = next((pair for pair in SPATIAL if set(pair) <= set(data.dims)), data.dims[-2:])
    others = [dim for dim in data.dims if dim not in spatial]
    longer = [dim for dim in others if data.sizes[dim] > 1]
    if len(longer) > 1 or len(spatial) < 2:
        raise UsageError(
            f"expected the dimensions (band, y, x), not {data.dims}; choose a date with .isel, "
            "or make a composite with .median"
        )
    band = (longer or [dim for dim in others if dim == "band"] or others or [None])[0]
    data = data.squeeze([dim for dim in others if dim != band])
    return data.transpose(band, *spatial) if band else data.transpose(*spatial).expand_dims("band")


def array_scene(data: Any, options: SceneOptions, like: Sequence[Band] | None = None) -> ArrayScene:
    """Describe an array without computing any of it. With `like`, it has those bands."""
    for name in options.changed().keys() - set(OPTIONS):
        raise UsageError(f"{flag(name)} is for files; crop or mask an array with .sel or .where")
    labeled = hasattr(data, "dims")
    data = as_bands(data) if labeled else data
    if data.ndim != 3 or not data.size or data.dtype.kind not in "biuf":
        raise UsageError(f"expected real numbers as (band, y, x), not {data.dtype} {data.shape}")

    layers = _layers(_names(data) if labeled else [""] * len(data), options)
    used = choose(layers, options.bands, like, NAME)
    check_band_count(len(used), NAME)
    places, attrs = [layer.index - 1 for layer in used], data.attrs if labeled else {}

    def by_band(plural: str, single: Any) -> list[Any]:
        each = _of_bands(data, attrs.get(plural, ())) if labeled else ()
        return [each[place] if len(each) == len(layers) else single for place in places]

    scales = by_band("scales", attrs.get("scale_factor", 1.0))
    offsets = by_band("offsets", attrs.get("add_offset", 0.0))
    bands = tuple(
        Band(layer.name, layer.role, float(scale or 1), float(offset))
        for layer, scale, offset in zip(used, scales, offsets, strict=True)
    )
    values = data.data if labeled else data
    values = values if places == list(range(len(layers))) else values[places]
    grid = _grid(data) if labeled else Grid(data.shape[2], data.shape[1])
    scene = ArrayScene(values, grid, bands, [[] for _ in used], ())
    if options.nodata is not None:
        return replace(
            scene, gaps=[[] if isinstance(options.nodata, str) else [options.nodata]] * len(used)
        )

    declared = by_band("nodatavals", _nodata(data) if labeled else None)
    # Unlike a file, a lazy array cannot be searched for a collar, so each pixel speaks for itself.
    may_be_black = len(used) == 1 or (data.dtype.itemsize == 1 and len(used) <= 4)
    blanks = NEGATIVE_FILL * (data.dtype.kind in "if") + (0,) * (not may_be_black)
    return replace(scene, gaps=[[] if gap is None else [gap] for gap in declared], blanks=blanks)


def _nodata(data: Any) -> Any:
    keys = "_FillValue", "nodata", "missing_value", "fill_value"
    return next((data.attrs[key] for key in keys if key in data.attrs), None)


def _variable_name(name: Any, plane: Any) -> str:
    """rioxarray calls its variables band_1 and so on, and keeps their names in `long_name`."""
    described = plane.attrs.get("long_name")
    numbered = PLACEHOLDER.fullmatch(str(name))
    return described if numbered and isinstance(described, str) else str(name)


def _of_bands(data: Any, listed: Sequence[Any]) -> Sequence[Any]:
    """rioxarray's lists of attributes stay whole when bands are selected or reordered."""
    labels = data[data.dims[0]].values.tolist()
    numbered = data.dims[0] in data.coords and set(labels) <= set(range(1, len(listed) + 1))
    return [listed[int(label) - 1] for label in labels] if numbered else listed


def _names(data: Any) -> list[str]:
    """stackstac and odc-stac name the bands; rioxarray numbers them, and keeps `long_name`."""
    labels = data[data.dims[0]].values.tolist()
    if all(isinstance(label, str) for label in labels):
        return labels
    described = data.attrs.get("long_name", ())
    described = _of_bands(data, [described] if isinstance(described, str) else described)
    return (
        [text or "" for text in described] if len(described) == len(labels) else [""] * len(labels)
    )


def _layers(names: Sequence[str], options: SceneOptions) -> list[Layer]:
    sensor = SENSORS.get(options.sensor or "")
    if options.sensor and not sensor:
        raise UsageError(f"sensor: expected one of {', '.join(SENSORS)}, not {options.sensor!r}")
    given = options.band_names
    if (
        sensor
        and not given
        and not any(sensor.band(n) for n in names if not PLACEHOLDER.fullmatch(n))
    ):
        given = tuple(sensor.stack(len(names)) or ())
    if given is not None and len(given) != len(names):
        raise InputError(f"{NAME} has {len(names)} bands; give a name for each in band_names")
    layers = []
    for index, name in enumerate(given or names, 1):
        named = not PLACEHOLDER.fullmatch(name)
        layer = Layer(NAME, index, name if named else f"band {index}", number=index, named=named)
        layer.unused = CODES if QUALITY_NAME.fullmatch(name) else None
        layers.append(layer)
    known = [layer for layer in layers if layer.named]
    for layer, role in zip(known, roles_of([item.name for item in known], sensor), strict=True):
        layer.role = role
    return layers


def _grid(data: Any) -> Grid:
    require("rioxarray", "dask")
    _, y, x = data.dims
    located = data.copy(deep=False).rio.set_spatial_dims(x, y)
    transform = located.rio.transform()
    if transform.is_rectilinear:  # What is stored is out of date once the array is thinned.
        transform = located.rio.transform(recalc=True)
    return Grid(
        data.sizes[x], data.sizes[y], None if transform.is_identity else transform, located.rio.crs
    )
