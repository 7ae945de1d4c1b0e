"""From a class map to a picture and a report."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from isoseg.classmap.reading import ClassMap, open_map
from isoseg.errors import InputError, IsosegError
from isoseg.model.model import Model
from isoseg.model.storage import load_model
from isoseg.options.base import reject_unknown
from isoseg.options.output import OutputOptions
from isoseg.options.report import REPORT, ReportSceneOptions
from isoseg.options.run import RunOptions
from isoseg.options.scene import SceneOptions
from isoseg.scene.base import Scene
from isoseg.scene.opening import open_scene, reopen_scene
from isoseg.scene.plan import Reading, reading
from isoseg.staging import staged
from isoseg.workflows.deriving import relocated

log = logging.getLogger("isoseg")


@dataclass(frozen=True)
class ReportResult:
    picture: Path
    report: Path

    def summary(self) -> dict[str, Any]:
        """As --json prints it."""
        return {"picture": str(self.picture), "report": str(self.report)}


def report(map: str | os.PathLike[str], **options: Any) -> ReportResult:
    """Write MAP.png and MAP.report.html beside a class map.

    The keywords are the options of `isoseg report`, with underscores.
    """
    reject_unknown(options, *REPORT)
    moved, run = ReportSceneOptions.pick(options).scene, RunOptions.pick(options)
    overwrite = OutputOptions.pick(options).overwrite
    class_map = open_map(map)
    files = class_map.files
    outputs = [files.picture, files.report]
    model = load_model(files.model) if files.model.exists() else None
    if model and moved:
        model = relocated(model, moved)
    with _scene_of(class_map, model, moved) as scene:
        inputs = [*class_map.sources, *(scene.files if scene else ())]
        with staged(outputs, overwrite=overwrite, inputs=inputs) as stage:
            picture, page = (stage.path(output) for output in outputs)
            if scene is None:
                _write(class_map, picture, page, model, None)
            else:
                with reading(scene, run) as pixels:
                    _write(class_map, picture, page, model, pixels)
    return ReportResult(*outputs)


def write_report(
    map_path: Path,
    png_path: Path,
    html_path: Path,
    *,
    model: Model | None = None,
    pixels: Reading | None = None,
) -> None:
    """For a command that has just written a map and its sidecars, in a staging folder or not.

    `pixels` is the map's scene, with or without the model's features. Nothing is staged here.
    """
    _write(open_map(map_path), png_path, html_path, model, pixels)


def _write(
    class_map: ClassMap, picture: Path, page: Path, model: Model | None, pixels: Reading | None
) -> None:
    from isoseg.plot.page import render_page
    from isoseg.plot.picture import write_picture
    from isoseg.plot.preview import Preview, preview_scene

    preview = Preview(class_map)
    scene = preview_scene(pixels, preview, (model or pixels.scene).bands) if pixels else None
    write_picture(picture, preview)
    page.write_text(render_page(preview, model, scene), "utf-8", "replace")


@contextmanager
def _scene_of(
    class_map: ClassMap, model: Model | None, given: tuple[str, ...]
) -> Iterator[Scene | None]:
    """None if the recorded scene cannot be had. One that the user names must be right."""
    try:
        scene = _open_scene(class_map, model, given)
    except IsosegError as error:
        if given:
            raise
        log.warning("The report has no image and no separability; try --scene: %s", error)
        yield None
    else:
        with scene:
            yield scene


def _open_scene(class_map: ClassMap, model: Model | None, given: tuple[str, ...]) -> Scene:
    if model:
        scene = reopen_scene(model.source, model.bands, given or None)
    elif given:
        scene = open_scene(given, SceneOptions())
    else:
        raise InputError(f"there is no {class_map.files.model.name} to name the scene")
    found, wanted = ((g.width, g.height, g.transform) for g in (scene.grid, class_map.grid))
    if found != wanted:
        scene.close()
        raise InputError(f"{scene.name} does not lie on the grid of {class_map.path}")
    return scene
