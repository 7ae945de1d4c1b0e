"""What `classify` would use of a scene."""

from dataclasses import asdict, dataclass
from typing import Any

from isoseg.grid import Grid
from isoseg.locations import public
from isoseg.options.base import reject_unknown
from isoseg.options.scene import SceneOptions
from isoseg.scene.assembling import assemble
from isoseg.scene.geometry import bounds_of, pixel_size
from isoseg.scene.opening import Inputs, input_names


@dataclass(frozen=True)
class BandInfo:
    number: int | None
    name: str
    role: str | None
    scale: float
    offset: float
    file: str


@dataclass(frozen=True)
class SceneInfo:
    name: str
    grid: Grid
    dtype: str
    bands: list[BandInfo]
    unused: dict[str, str]
    """Why each of the other bands is not used."""
    masks: list[str]
    """Which pixels are left out, and why."""
    notes: list[str]
    files: list[str]

    def summary(self) -> dict[str, Any]:
        """As --json prints it."""
        grid, placed = self.grid, self.grid.transform
        return {
            "name": self.name,
            "width": grid.width,
            "height": grid.height,
            "crs": grid.crs.to_string() if grid.crs else None,
            "transform": list(placed)[:6] if placed else None,
            "resolution": list(pixel_size(grid)) if placed else None,
            "bounds": list(bounds_of(grid)) if placed else None,
            "gcps": len(grid.gcps),
            "rpcs": grid.rpcs is not None,
            "dtype": self.dtype,
            "bands": [asdict(band) for band in self.bands],
            "unused": self.unused,
            "masks": self.masks,
            "notes": self.notes,
            "files": self.files,
        }


def info(inputs: Inputs, **options: Any) -> SceneInfo:
    """Describe a scene: its grid, its bands with their scaling, and what is masked.

    The keywords are the options of `isoseg info`, with underscores.
    """
    reject_unknown(options, SceneOptions)
    with assemble(input_names(inputs), SceneOptions.pick(options), None) as scene:
        account = scene.account
    bands = [
        BandInfo(layer.number, band.name, band.role, band.scale, band.offset, public(layer.path))
        for layer, band in zip(account.used, scene.bands, strict=True)
    ]
    unused = {layer.name: layer.unused or "not in --bands" for layer in account.unused}
    decided = bands, unused, account.masks, account.notes
    return SceneInfo(scene.name, scene.grid, scene.dtype.name, *decided, list(scene.files))
