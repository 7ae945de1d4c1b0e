"""Builds a scene: chooses its bands and grid, then its masks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import rasterio
from rasterio.windows import Window

from isoseg.locations import local_file, public
from isoseg.options.scene import SceneOptions
from isoseg.scene.base import Band, Scene, SceneView, Tile
from isoseg.scene.caching import BlockCache
from isoseg.scene.catalog import CODES, Catalog, check_band_count
from isoseg.scene.choosing import choose
from isoseg.scene.draft import Draft
from isoseg.scene.extent import probed_area, scene_grid
from isoseg.scene.layers import Layer
from isoseg.scene.masks import MaskedScene
from isoseg.scene.plan import GDAL_CACHE_BYTES
from isoseg.scene.probing import MOST_CODES
from isoseg.scene.rules import cloud_rules, own_layers, selection_rule
from isoseg.scene.selections import Selection
from isoseg.scene.stacking import stack_bands


@dataclass(frozen=True)
class Account:
    """What was decided in opening a scene."""

    used: list[Layer]
    unused: list[Layer]
    masks: list[str]
    notes: list[str]


class AssembledScene(SceneView):
    def __init__(self, source: Scene, cache: BlockCache, account: Account) -> None:
        super().__init__(source)
        self._cache, self.account = cache, account

    def read(self, window: Window) -> Tile:
        return self.source.read(window)

    def limit_cache(self, allowed: int) -> int:
        self._cache.allowed = allowed
        return self._cache.capacity


def assemble(
    names: Sequence[str], options: SceneOptions, like: Sequence[Band] | None
) -> AssembledScene:
    catalog = Catalog(names, options)
    try:
        with rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE_BYTES):
            return _assembled(Draft(_title(names, catalog), catalog, options), like)
    finally:
        catalog.close()


def _title(names: Sequence[str], catalog: Catalog) -> str:
    first = catalog.products[0].metadata.name if catalog.products and names[1:] else names[0]
    return public(first) + (f" (and {catalog.count - 1} more)" if catalog.count > 1 else "")


def _assembled(draft: Draft, like: Sequence[Band] | None) -> AssembledScene:
    catalog, options = draft.catalog, draft.options
    catalog.list_layers(limited=not options.bands and like is None)
    catalog.area = partial(probed_area, draft)
    catalog.examine()
    used = choose(catalog.layers, options.bands, like, draft.name)
    check_band_count(len(used), draft.name)
    unused = [layer for layer in catalog.layers if layer not in used]
    draft.notes += [note for layer in used for note in layer.notes]
    if not options.bands and like is None:
        _note_unused(draft, unused)

    grid = scene_grid(draft, used)
    scene = stack_bands(draft, used, grid)
    rules = [selection_rule(draft, Selection.parse(text), grid, True) for text in options.mask]
    rules += [selection_rule(draft, Selection.parse(text), grid, False) for text in options.exclude]
    rules += cloud_rules(draft, used, grid)
    masks, notes = (list(dict.fromkeys(lines)) for lines in (draft.masks, draft.notes))
    masked = MaskedScene(scene, rules) if rules else scene
    result = AssembledScene(masked, draft.cache, Account(used, unused, masks, notes))
    result.name, result.grid = draft.name, grid
    # An unused band's file is the user's input all the same.
    others = [file.path for product in catalog.products for file in product.files]
    others += [layer.path for layer in unused]
    on_disk = filter(None, map(local_file, dict.fromkeys(others)))
    result.files = tuple(dict.fromkeys([*result.files, *on_disk]))
    return result


def _note_unused(draft: Draft, unused: Sequence[Layer]) -> None:
    for product in draft.catalog.products:
        if missing := product.missing():
            draft.notes.append(f"{product.metadata.name} has no {', '.join(missing)}.")
    excluded = [Selection.parse(text) for text in draft.options.exclude + draft.options.mask]
    heeded = {layer for item in excluded if not item.file for layer in own_layers(draft, item)}
    for layer in unused:
        if layer.unused == CODES and layer not in heeded:
            usual, *rare = draft.catalog.probe(layer.path).commonest(layer.index) or [0]
            values = ",".join(map(str, sorted(rare[:MOST_CODES])))
            draft.notes.append(
                f"Band {layer.number} holds codes (mostly {usual}), so it is not classified; "
                f"to leave pixels out by it, add --exclude {layer.number}={values}"
                if rare
                else f"Band {layer.number} shows only the code {usual}, so it is not classified; "
                f"--exclude {layer.number}=VALUES leaves pixels out by it."
            )
