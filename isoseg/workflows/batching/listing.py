"""From the arguments of a batch to its scenes, each with a name of its own."""

import glob
import re
from collections import Counter
from pathlib import Path, PurePosixPath

from isoseg.errors import InputError
from isoseg.locations import absolute, is_remote, local_file, public, stem
from isoseg.scene.products.finding import SIDECARS
from isoseg.workflows.batching.receipts import receipt_path

MOSAIC = "mosaic"
PRODUCT_ENDING = re.compile(r"(?:\.safe)?(?:\.tar)?$", re.IGNORECASE)
NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f<>:"/\\|?*\ud800-\udfff]|\.(?=confidence$)')


def list_scenes(arguments: list[str], folder: Path) -> dict[str, str]:
    """Each input by the name of its map. The order of the arguments does not matter."""
    found = [item for argument in arguments for item in _expanded(argument)]
    inputs = {public(absolute(item)): item for item in _scenes_among(found, folder)}
    places = sorted(inputs)
    return dict(zip(_distinct_names(places), map(inputs.__getitem__, places), strict=True))


def _expanded(argument: str) -> list[str]:
    """Windows' shells expand no globs. A missing file stays, to be reported as a scene."""
    if is_remote(argument) or local_file(argument) == argument:
        return [argument]
    found = glob.glob(argument, recursive=True)  # noqa: PTH207 - It may be absolute.
    if not found and "*" in argument:
        raise InputError(f"no file matches {argument}")
    return found or [argument]


def _scenes_among(found: list[str], folder: Path) -> list[str]:
    """A glob also picks up the files beside a raster, and the maps of an earlier run."""
    rasters = {item for item in found if not item.lower().endswith(SIDECARS)}
    rasters |= {item.rpartition(".")[0] for item in rasters}

    def is_sidecar(item: str) -> bool:
        heads = (item[: dot.start()] for dot in re.finditer(r"\.", item))
        return item not in rasters and Path(item).is_file() and any(h in rasters for h in heads)

    def is_ours(item: str) -> bool:
        path, home = Path(absolute(item)), folder.resolve()
        if local_file(item) != item or home not in (path, path.parent):
            return False
        mapped = receipt_path(home / path.name.replace(".confidence.", "."))
        return path == home or mapped.exists() or path.name == f"{MOSAIC}.vrt"

    return [item for item in found if not is_sidecar(item) and not is_ours(item)] or found


def _distinct_names(places: list[str]) -> list[str]:
    """Scenes of one name get their folders' names in front, as far as those differ."""
    names = list(map(_name, places))
    folders = [PurePosixPath(place.replace("\\", "/")).parent.parts for place in places]
    groups: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        groups.setdefault(name.casefold(), []).append(index)
    for group in groups.values():
        for depth in range(1, min(len(folders[index]) for index in group)):
            if len({names[index].casefold() for index in group}) == len(group):
                break
            if len({folders[index][-depth] for index in group}) > 1:
                for index in group:
                    names[index] = f"{folders[index][-depth]}_{names[index]}"

    taken, distinct = Counter([MOSAIC]), []
    for name in (NOT_IN_FILE_NAMES.sub("_", name) for name in names):
        free = name
        while taken[free.casefold()]:
            taken[name.casefold()] += 1
            free = f"{name}_{taken[name.casefold()]}"
        taken[free.casefold()] += 1
        distinct.append(free)
    return distinct


def _name(place: str) -> str:
    is_folder = local_file(place) == place and Path(place).is_dir()
    return PRODUCT_ENDING.sub("", Path(place).name if is_folder else stem(place)) or "scene"
