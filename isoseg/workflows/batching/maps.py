"""The map of one scene of a batch: whether it is done, and making it."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from isoseg.classmap.files import MapFiles
from isoseg.classmap.legend import Legend, LegendRow
from isoseg.classmap.thumbnails import Thumbnail
from isoseg.model.storage import save_model
from isoseg.parallel import Workers
from isoseg.workflows.batching.receipts import Outputs, digest
from isoseg.workflows.batching.survey import Member
from isoseg.workflows.classify import Recipe


@dataclass(frozen=True)
class SceneMap:
    path: Path
    legend: Legend
    thumbnail: Thumbnail
    kept: bool
    """Whether an earlier run made it."""


class MapJob:
    def __init__(
        self, path: Path, member: Member, recipe: Recipe, order: str | None, confidence: bool
    ) -> None:
        """`order` stands for the model and the options that decide the labels, once known."""
        self.member, self.files = member, MapFiles(path)
        self._confidence = path.with_suffix(".confidence.tif") if confidence else None
        files, layout = self.files, recipe.layout
        self._extras = [files.model, *[files.picture, files.report] * recipe.report]
        self._extras += [self._confidence] if self._confidence else []
        written = [path, files.legend, files.style, files.attribute_table, *self._extras]
        order = order and digest(order, member.source["inputs"], layout.cog, layout.co)
        self.outputs = Outputs(written, order, layout.overwrite)

    def finished(self) -> SceneMap | None:
        if not (receipt := self.outputs.finished(self.member.state)):
            return None
        facts, grid = receipt.facts, self.member.scene.grid
        legend = Legend(tuple(map(_row, facts["legend"]["rows"])), tuple(facts["legend"]["bands"]))
        return SceneMap(self.files.map, legend, Thumbnail(grid, facts["thumbnail"]), kept=True)

    def make(self, recipe: Recipe, pool: Workers) -> SceneMap:
        self.outputs.check()
        leftovers, also = self.outputs.leftovers(), [*self._extras, self.outputs.receipt_path]
        if recipe.given and self.member.glance.fingerprint in recipe.given.sampled_scenes:
            recipe = replace(recipe, force=True)  # Which saves finding that out again.
        with (
            self.member.scene as scene,
            self.files.staged(overwrite=True, inputs=scene.files, also=also) as stage,
        ):
            draft, thumbnail = MapFiles(stage.path(self.files.map)), Thumbnail(scene.grid)
            confidence = self._confidence and stage.path(self._confidence)
            source = self.member.source
            legend, used = recipe.make_map(scene, source, draft, confidence, pool, thumbnail.add)
            save_model(used, draft.model)
            facts = {"legend": asdict(legend), "thumbnail": thumbnail.as_text()}
            self.outputs.sign(stage, self.member.state, **facts)
        for file in leftovers:
            file.unlink(missing_ok=True)
        return SceneMap(self.files.map, legend, thumbnail, kept=False)


def _row(fields: dict[str, Any]) -> LegendRow:
    fields.update(mean=tuple(fields["mean"]), std=tuple(fields["std"]))
    return LegendRow(**fields)
