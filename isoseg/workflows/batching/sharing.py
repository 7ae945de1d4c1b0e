"""The model that the maps of a batch share: given, kept from an earlier run, or fitted."""

import logging
import tempfile
from dataclasses import replace
from pathlib import Path

from isoseg.errors import OutputError
from isoseg.model.model import Model
from isoseg.model.storage import load_model, save_model
from isoseg.scene.base import Band
from isoseg.staging import staged
from isoseg.workflows.batching.receipts import Outputs, digest
from isoseg.workflows.batching.survey import Member, some
from isoseg.workflows.classify import Recipe

log = logging.getLogger("isoseg")


def model_digest(model: Model) -> str:
    """The same for the same model, whichever map it lay beside and whichever release wrote it."""
    with tempfile.TemporaryDirectory() as folder:
        save_model(replace(model, source={}), Path(folder, "model.json"))
        return digest(Path(folder, "model.json").read_text("utf-8").split('"bands"', 1)[1])


def as_stored(model: Model) -> Model:
    """The model as a later run will read it, so that the two write the same files."""
    with tempfile.TemporaryDirectory() as folder:
        save_model(model, Path(folder, "model.json"))
        return load_model(Path(folder, "model.json"))


class SharedModel:
    def __init__(self, folder: Path, recipe: Recipe, order: str) -> None:
        self.path, self._recipe = folder / "model.json", recipe
        self.is_input = self.path.exists() and any(map(self.path.samefile, recipe.model_files))
        self.outputs = Outputs([self.path], order, recipe.layout.overwrite)

    def bands(self) -> tuple[Band, ...] | None:
        """Those that the scenes must have, if that is settled before they are seen."""
        if self._recipe.given:
            return self._recipe.given.bands
        kept = not self.outputs.overwrite and self.outputs.intact()
        return load_model(self.path).bands if kept else None

    def known(self, members: dict[str, Member]) -> Model | None:
        """The model with all its edits, unless it has to be fitted."""
        if self._recipe.given:
            return self._recipe.given.edited(*self._recipe.edits)
        receipt = self.outputs.intact()
        if receipt is None:
            return None
        then, now = receipt.facts["sampled"], _sampled(members)
        if self.outputs.overwrite:  # A new fit would give the same model only from the same pixels.
            return load_model(self.path) if then == now and all(now.values()) else None
        if not then.keys() & now.keys():
            raise OutputError(
                f"{self.path} was fitted on other scenes; apply it with --model, choose another "
                "folder, or replace it with --overwrite"
            )
        pairs = zip(members, now.items(), strict=True)
        if unseen := [name for name, pair in pairs if pair not in then.items()]:
            log.warning(
                "Keeping the model, which was fitted before %s changed or came; --overwrite fits "
                "it again.",
                some(unseen),
            )
        return load_model(self.path)

    def save(self, model: Model, members: dict[str, Member]) -> None:
        """Unless it is there already."""
        outputs = self.outputs
        if self.is_input or (
            outputs.intact() and model_digest(load_model(self.path)) == model_digest(model)
        ):
            return
        with staged([self.path, outputs.receipt_path], overwrite=True) as stage:
            save_model(model, stage.path(self.path))
            outputs.sign(stage, None, sampled=_sampled(members))


def _sampled(members: dict[str, Member]) -> dict[str, str | None]:
    return {m.source["inputs"][0]: m.state for m in members.values()}
