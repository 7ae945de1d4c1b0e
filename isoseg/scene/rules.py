"""From --mask, --exclude and quality layers to the rules that a MaskedScene applies."""

from collections.abc import Sequence

from isoseg.errors import InputError, UsageError
from isoseg.grid import Grid
from isoseg.scene import geometry
from isoseg.scene.aligning import aligned
from isoseg.scene.base import Scene
from isoseg.scene.choosing import find_layers
from isoseg.scene.draft import Draft, polygon_extent
from isoseg.scene.layers import Layer
from isoseg.scene.masks import ClearMask, PolygonMask, Rule, ValueMask
from isoseg.scene.raster import Raster, RasterScene
from isoseg.scene.selections import Selection
from isoseg.vectors import vector_files


def cloud_rules(draft: Draft, used: Sequence[Layer], grid: Grid) -> list[Rule]:
    if draft.options.cloud_buffer is not None and not draft.catalog.products:
        raise UsageError(
            f"--cloud-buffer widens a product's cloud mask, and {draft.name} is no product; "
            "leave its clouds out with --exclude"
        )
    rules = []
    for product in () if draft.options.keep_clouds else draft.catalog.products:
        name, quality = product.metadata.name, product.family.quality
        paths = {file.path for file in product.files}
        if not any(layer.path in paths for layer in used):
            continue
        layer = next((x for x in draft.catalog.layers if x.quality and x.path in paths), None)
        if layer is None:
            draft.notes.append(f"{name} has no {quality.name}, so its clouds are not left out.")
            continue
        given = draft.options.cloud_buffer
        buffer = quality.buffer if given is None else given
        raster = draft.catalog.raster(layer.path)
        codes = draft.cached(RasterScene(raster, [1]), raster, grid, halo=buffer > 0)
        rules.append(Rule(aligned(ClearMask(codes, quality, buffer), grid), keeps=True))
        widened = f", widened by {buffer:g} m" if buffer else ""
        draft.masks.append(f"cloud and shadow{widened}: {layer.name} (--keep-clouds keeps them)")
    return rules


def selection_rule(draft: Draft, selection: Selection, grid: Grid, keeps: bool) -> Rule:
    option = "--mask" if keeps else "--exclude"
    draft.masks.append(f"what is {'outside' if keeps else 'in'} {selection}: {option}")
    if selection.is_vector:
        polygons = draft.shapes(selection, grid)
        extent = polygon_extent(polygons, grid)
        mask: Scene = PolygonMask(polygons, grid, vector_files(str(selection.file)))
    else:
        raster, index = _mask_band(draft, selection)
        band = draft.cached(RasterScene(raster, [index]), raster, grid)
        mask, extent = ValueMask(band, selection.values), raster.grid
    try:
        overlaps = geometry.footprint(grid, extent, outward=True)
    except InputError as error:
        raise InputError(f"cannot align {selection} with {draft.name}: {error}") from None
    if not overlaps:
        if keeps:
            raise InputError(f"{option} {selection} lies outside {draft.name}; check its CRS")
        draft.notes.append(f"{option} {selection} lies outside the scene.")
    return Rule(aligned(mask, grid), keeps)


def own_layers(draft: Draft, selection: Selection) -> list[Layer]:
    return find_layers(str(selection.band), draft.catalog.layers, draft.name, str(selection))


def _mask_band(draft: Draft, selection: Selection) -> tuple[Raster, int]:
    if selection.file:
        raster = draft.catalog.raster(selection.file)
        layers = [
            Layer(selection.file, index, text or f"band {index}", number=index)
            for index, text in enumerate(raster.descriptions, 1)
        ]
        found = find_layers(selection.band or "1", layers, raster.name, str(selection))
    else:
        found = own_layers(draft, selection)
    if len(found) > 1:
        names = ", ".join(layer.name for layer in found)
        raise UsageError(f"{selection}: name one of {names}, and repeat the option for others")
    return draft.catalog.raster(found[0].path), found[0].index
