"""The chosen bands on one grid, less their nodata and fill."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from rasterio.windows import Window

from isoseg.errors import InputError
from isoseg.grid import Grid
from isoseg.scene import geometry
from isoseg.scene.aligning import aligned
from isoseg.scene.base import Scene, Tile
from isoseg.scene.draft import Draft
from isoseg.scene.fill import has_huge_fill, without_fill
from isoseg.scene.joining import joined
from isoseg.scene.layers import Layer
from isoseg.scene.probing import FILL_VALUES
from isoseg.scene.raster import HUGE, RasterScene


def stack_bands(draft: Draft, used: Sequence[Layer], grid: Grid) -> Scene:
    by_file: dict[str, list[Layer]] = defaultdict(list)
    for layer in used:
        by_file[layer.path].append(layer)
    parts: list[Scene] = []
    band_files: list[list[RasterScene]] = []
    for layers in by_file.values():
        file = _file(draft, layers)
        if layers[0].product or draft.options.nodata is not None:
            parts.append(draft.cached(file, file.raster, grid))
        elif file.raster.count > 1:
            parts.append(_without_fill(draft, [file], grid))
        elif peers := [g for g in band_files if geometry.is_same(g[0].grid, file.grid)]:
            peers[0].append(file)
        else:
            band_files.append([file])
    parts += [_without_fill(draft, files, grid) for files in band_files]

    placed = [aligned(part, grid) for part in parts]
    native = [geometry.shift(part.grid, grid) is not None for part in parts]
    leading = [part for part, is_native in zip(placed, native, strict=True) if is_native]
    return joined(placed, grid, [layer.name for layer in used], leading)


def _file(draft: Draft, layers: Sequence[Layer]) -> RasterScene:
    first, raster = layers[0], draft.catalog.raster(layers[0].path)
    if any(raster.colors[layer.index - 1] == "palette" for layer in layers):
        raise InputError(
            f"{raster.name} is a palette image, whose values are not measurements; to classify "
            "its colors, convert it with gdal_translate -expand rgb"
        )
    if first.product and raster.count > 1:
        raise InputError(f"{raster.name} is named as one band, but has {raster.count}; rename it")
    bands = [raster.band(layer.index, layer.name, layer.role) for layer in layers]
    if first.scaling and not _is_converted(draft, first):
        bands = [replace(bands[0], scale=first.scaling[0], offset=first.scaling[1])]
    alphas = [
        item.index for item in draft.catalog.layers if item.is_mask and item.path == first.path
    ]
    indexes = [layer.index for layer in layers]
    scene = RasterScene(raster, indexes, bands, alphas, draft.options.nodata, first.fill)

    cause = "the product's fill" if first.product else "declared as nodata"
    cause = cause if draft.options.nodata is None else "--nodata"
    gaps = sorted({gap for gaps in scene.gaps for gap in gaps})
    draft.masks += [f"{gap:g} in any band: {cause}" for gap in gaps]
    draft.masks += ["NaN and infinity in any band: not numbers"] * (scene.dtype.kind == "f")
    draft.masks += [f"where band {n} is 0: the alpha band of {raster.name}" for n in alphas]
    draft.masks += [f"what the mask of {raster.name} hides"] * bool(scene.masked)
    return scene


def _is_converted(draft: Draft, layer: Layer) -> bool:
    """Whether a product's band was saved again as floats that are reflectance already."""
    if draft.catalog.raster(layer.path).dtype([layer.index]).kind != "f":
        return False
    levels = draft.catalog.probe(layer.path).levels(layer.index)
    return bool(len(levels) and np.median(np.abs(levels)) < 2)


def _without_fill(draft: Draft, files: Sequence[RasterScene], grid: Grid) -> Scene:
    """The bands of one file, or files of one band each on the same grid."""
    area = draft.catalog.probe(files[0].raster.handles.path).area
    patches = [_patches(draft, file) for file in files]
    parts, found = [], []
    for file, own in zip(files, patches, strict=True):
        # No measurement looks like these, so one file alone may have them.
        negative = [value for value in FILL_VALUES if value < 0]
        part, kinds = without_fill(draft.cached(file, file.raster, grid), area, own, negative)
        declared = any(abs(gap) >= HUGE for gaps in file.gaps for gap in gaps)
        parts.append(part)
        found += kinds + ["±3.4e38"] * (has_huge_fill(own) and not declared)
    shared = {
        window: Tile(
            np.concatenate([own[window].pixels for own in patches]),
            np.logical_and.reduce([own[window].mask for own in patches]),
        )
        for window in patches[0]
        if all(window in own for own in patches)
    }
    lossy = any(file.raster.lossy for file in files)
    others = [value for value in FILL_VALUES if value >= 0]
    scene, kinds = without_fill(joined(parts, files[0].grid), area, shared, others, lossy)
    for kind in found + kinds:
        draft.masks.append(f"{kind}: undeclared fill")
        draft.notes.append(f"Leaving out undeclared fill ({kind}); --nodata none keeps it.")
    return scene


def _patches(draft: Draft, file: RasterScene) -> dict[Window, Tile]:
    probe = draft.catalog.probe(file.raster.handles.path)
    stacks = [np.stack(planes) for planes in zip(*probe.patches(file.indexes), strict=True)]
    with file.raster.handles.borrow() as dataset:
        return {
            window: Tile(pixels, file.validity(dataset, pixels, window))
            for window, pixels in zip(probe.windows, stacks, strict=True)
        }
