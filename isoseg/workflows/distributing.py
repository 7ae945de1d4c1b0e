"""The steps that differ on a cluster, where only the workers may read a scene's pixels."""

import itertools
import logging
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.windows import Window

from isoseg import progress
from isoseg.classmap.files import MapFiles
from isoseg.cluster.classifier import Classifier
from isoseg.grid import Tiling
from isoseg.locations import absolute, local_file
from isoseg.model.edits import Edit, Segments, Split
from isoseg.model.labeling import split_labels
from isoseg.model.model import Model
from isoseg.options.batch import SchedulerOptions
from isoseg.options.run import RunOptions
from isoseg.options.scene import SceneOptions
from isoseg.parallel import Outcome, Workers
from isoseg.post.editing import Editor, Labels, segment_step
from isoseg.post.segments import HALO_STEPS, Segmenter
from isoseg.scene.assembling import assemble
from isoseg.scene.base import Band, Scene
from isoseg.scene.opening import MASK_OPTIONS, Inputs, input_names, open_scene
from isoseg.scene.plan import Reading, reading
from isoseg.scene.selections import Selection
from isoseg.vectors import LAYER

log = logging.getLogger("isoseg")
_drawing = threading.Lock()  # matplotlib is not thread-safe.


def cluster_of(keywords: dict[str, Any]) -> AbstractContextManager[Workers | None]:
    """The cluster of --scheduler, if that is given."""
    if address := SchedulerOptions.pick(keywords).scheduler:
        from isoseg.remote import connected

        return connected(address)
    return nullcontext()


def for_workers(
    names: list[str], options: SceneOptions, pool: Workers
) -> tuple[list[str], SceneOptions]:
    """The inputs by names that hold in any folder, once every worker is known to see them."""
    if not pool.remote:
        return names, options
    names = list(map(absolute, names))
    masks = {key: [Selection.parse(text) for text in getattr(options, key)] for key in MASK_OPTIONS}
    files = [(item.file or "").partition(LAYER)[0] for items in masks.values() for item in items]
    pool.check([file for name in names + files if name and (file := local_file(absolute(name)))])

    def anywhere(text: str, item: Selection) -> str:
        file = (item.file or "").partition(LAYER)[0]
        return text.replace(file, absolute(file), 1) if file else text

    moved: dict[str, Any] = {k: tuple(map(anywhere, getattr(options, k), masks[k])) for k in masks}
    return names, replace(options, **moved)


def open_scene_on(
    pool: Workers | None, inputs: Inputs, options: SceneOptions, like: tuple[Band, ...] | None
) -> Scene:
    """Opening a scene looks at its pixels, so with a cluster a worker does that too."""
    if pool is None:
        return open_scene(inputs, options, like)
    names, options = for_workers(input_names(inputs), options, pool)
    scene = pool.run(partial(assemble, options=options, like=like), names)
    for note in scene.account.notes:
        log.warning("%s", note)
    return scene


def with_labels(
    cluster: Workers,
    function: Callable[[Window, np.ndarray], Outcome],
    tiles: Iterable[tuple[Window, np.ndarray]],
) -> Iterator[tuple[Window, tuple[np.ndarray, Outcome]]]:
    """Send each tile's labels to a worker, and pair them with what it makes of them."""
    sent, kept = itertools.tee(tiles)
    outcomes = cluster.map(partial(_spread, function), sent)
    for (window, labels), outcome in zip(kept, outcomes, strict=True):
        yield window, (labels, outcome)


def _spread(function: Callable[..., Outcome], arguments: tuple[Any, ...]) -> Outcome:
    return function(*arguments)


@dataclass(frozen=True)
class ClusterEditor(Editor):
    """Sends the labels to the pixels, for the edits that need both."""

    cluster: Workers

    def _apply(self, edit: Edit, labels: Labels, classifier: Classifier | None) -> Labels:
        assert self.scene and classifier
        if isinstance(edit, Split):
            return self._on_cluster(partial(_split, edit, self.scene), labels, self.windows, 0)
        if isinstance(edit, Segments):
            step = segment_step(edit, self.grid)
            windows = Segmenter(labels, self.scene, classifier, step).windows
            work = partial(_segmented, self.scene, classifier, step)
            return self._on_cluster(work, labels, windows, HALO_STEPS * step)
        return super()._apply(edit, labels, classifier)

    def _on_cluster(
        self,
        work: Callable[[Window, np.ndarray], np.ndarray],
        labels: Labels,
        windows: Tiling,
        halo: int,
    ) -> Labels:
        wide = self.workers.map(lambda window: labels(self.grid.widen(window, halo)[0]), windows)
        edited = self.cluster.map(partial(_spread, work), zip(windows, wide, strict=True))
        tiles = zip(windows, progress.track(edited, "Editing", len(windows)), strict=True)
        return self.store(tiles)


def _split(edit: Split, scene: Scene, window: Window, labels: np.ndarray) -> np.ndarray:
    return split_labels(edit, labels, scene.read(window), scene)


def _segmented(
    scene: Scene, classifier: Classifier, step: int, window: Window, wide_labels: np.ndarray
) -> np.ndarray:
    return Segmenter(lambda _: wide_labels, scene, classifier, step)(window)


def report_on(pixels: Reading, files: MapFiles, model: Model) -> None:
    """Write the picture and the report. On a cluster, one worker makes them from the map's copy."""
    if pixels.workers.remote:
        copies = {path.name: path.read_bytes() for path in (files.map, files.attribute_table)}
        work = partial(_report_of_copy, files.map.name, model, pixels.scene)
        picture, page = pixels.workers.run(work, copies)
        files.picture.write_bytes(picture)
        files.report.write_bytes(page)
    else:
        from isoseg.workflows.report import write_report

        with _drawing:
            write_report(files.map, files.picture, files.report, model=model, pixels=pixels)


def _report_of_copy(
    name: str, model: Model, scene: Scene, copies: dict[str, bytes]
) -> tuple[bytes, bytes]:
    with tempfile.TemporaryDirectory() as folder, reading(scene, RunOptions(threads=1)) as pixels:
        for copy, content in copies.items():
            Path(folder, copy).write_bytes(content)
        files = MapFiles(Path(folder, name))
        report_on(pixels, files, model)
        return files.picture.read_bytes(), files.report.read_bytes()
