"""From what the user names to a Scene."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from isoseg.errors import ModelError, UsageError
from isoseg.options.scene import SceneOptions
from isoseg.scene.base import Band, Scene
from isoseg.scene.raster import RasterScene

Inputs = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


def input_names(inputs: Inputs) -> list[str]:
    items = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    return [os.fspath(item) for item in items]


def open_scene(inputs: Inputs, options: SceneOptions, like: Sequence[Band] | None = None) -> Scene:
    """Describe a scene. With `like`, a model's bands, it has those bands in that order."""
    names = input_names(inputs)
    if len(names) != 1:
        raise UsageError("expected one input")
    scene = RasterScene(names[0], options.bands)
    if like is not None and [b.name for b in scene.bands] != [b.name for b in like]:
        try:
            scene = RasterScene(names[0], [band.name for band in like])
        except UsageError:
            raise ModelError(f"{scene.name} does not have the model's bands") from None
    return scene


def describe_source(inputs: Inputs, options: SceneOptions) -> dict[str, object]:
    """What a model records so that the scene can be found again, less any secret."""
    paths = [str(Path(name).resolve()) for name in input_names(inputs)]
    return {"inputs": paths, "options": options.changed()}


def reopen_scene(
    source: Mapping[str, Any], like: Sequence[Band] | None, inputs: Inputs | None = None
) -> Scene:
    """The scene that `describe_source` recorded; `inputs` says where it is now."""
    return open_scene(inputs or source["inputs"], SceneOptions.pick(source["options"]), like)
