"""From a scene to a model."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from isoseg.model.model import Model
from isoseg.model.storage import save_model
from isoseg.options.base import reject_unknown
from isoseg.options.commands import FIT
from isoseg.options.output import OutputOptions
from isoseg.options.scene import SceneOptions
from isoseg.scene.array import array_scene, is_array
from isoseg.scene.base import Scene
from isoseg.scene.opening import Inputs, describe_source, open_scene
from isoseg.staging import staged
from isoseg.workflows.fitting import FitSettings, fitted


def fit(
    inputs: Inputs | Any, output: str | os.PathLike[str] | None = None, **options: Any
) -> Model:
    """Fit a model on a scene, and save it if `output` is given.

    `inputs` may also be a (band, y, x) DataArray or numpy array.
    The keywords are the options of `isoseg fit`, with underscores; `classes` is -k.
    """
    reject_unknown(options, *FIT)
    settings, chosen = FitSettings.pick(options), SceneOptions.pick(options)
    with ExitStack() as stack:
        scene: Scene
        source: dict[str, Any]
        if is_array(inputs):
            scene, source = array_scene(inputs, chosen), {"inputs": [], "options": {}}
        else:
            scene = stack.enter_context(open_scene(inputs, chosen))
            source = describe_source(inputs, chosen)
        if output is not None:
            overwrite, read = OutputOptions.pick(options).overwrite, [*scene.files, *settings.files]
            stage = stack.enter_context(staged([Path(output)], overwrite=overwrite, inputs=read))
        with fitted(scene, settings, source, keep=False) as (model, _):
            if output is not None:
                save_model(model, stage.path(Path(output)))
    return model
