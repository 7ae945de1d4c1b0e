"""From what the user names to a Scene, and from a model's record back to it."""

import logging
import os
from collections.abc import Mapping, Sequence
from typing import Any

from isoseg.errors import InputError, ModelError, UsageError
from isoseg.locations import absolute, is_remote, local_file, public
from isoseg.options.base import reject_unknown
from isoseg.options.scene import SceneOptions
from isoseg.scene.assembling import assemble
from isoseg.scene.base import Band, Scene
from isoseg.scene.selections import Selection

log = logging.getLogger("isoseg")

Inputs = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
MASK_OPTIONS = ("mask", "exclude")


def input_names(inputs: Inputs) -> list[str]:
    items = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    try:
        names = [os.fspath(item) for item in items]
    except TypeError:
        raise UsageError(
            f"expected a path or a list of paths, not {type(inputs).__name__}"
        ) from None
    if not names or not all(names):
        raise UsageError("expected an input: a raster, a product, or the band files of a scene")
    return names


def open_scene(inputs: Inputs, options: SceneOptions, like: Sequence[Band] | None = None) -> Scene:
    """Describe a scene. With `like`, a model's bands, it has those bands in that order."""
    scene = assemble(input_names(inputs), options, like)
    for note in scene.account.notes:
        log.warning("%s", note)
    for mask in scene.account.masks:
        log.info("Leaving out %s", mask)
    return scene


def describe_source(inputs: Inputs, options: SceneOptions) -> dict[str, Any]:
    """What a model records so that the scene can be found again, less any secret."""
    names = input_names(inputs)
    recorded = {k: list(v) if isinstance(v, tuple) else v for k, v in options.changed().items()}
    located = list(names)
    for option in recorded.keys() & MASK_OPTIONS:
        selections = [Selection.parse(text).anywhere() for text in recorded[option]]
        recorded[option] = list(map(str, selections))
        located += [selection.file for selection in selections if selection.file]
    source = {"inputs": [public(absolute(name)) for name in names], "options": recorded}
    signed = [public(name) for name in located if public(name) != name]
    return source | ({"signed": signed} if signed else {})


def reopen_scene(
    source: Mapping[str, Any], like: Sequence[Band] | None, inputs: Inputs | None = None
) -> Scene:
    """The scene that `describe_source` recorded; `inputs` says where it is now."""
    try:
        recorded, signed = input_names(source["inputs"]), list(source.get("signed", ()))
        reject_unknown(source["options"], SceneOptions)
        options = SceneOptions.pick(source["options"])
    except (AttributeError, KeyError, TypeError, UsageError) as error:
        raise ModelError(f"the model does not say which scene it belongs to: {error}") from error

    for name in () if inputs else recorded:
        if name in signed:
            raise InputError(f"the secret of {name} was not stored; give the scene's URL again")
        if not (is_remote(name) or name.startswith("/vsimem/") or local_file(name)):
            raise InputError(f"the scene is no longer at {name}; say where it is now")
    for text in options.mask + options.exclude:
        if Selection.parse(text).file in signed:
            raise InputError(
                f"the secret of the mask {text} was not stored; use a local copy of it"
            )
    return assemble(input_names(inputs) if inputs else recorded, options, like)
