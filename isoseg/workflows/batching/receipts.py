"""Records which files a batch wrote and from what, so that another run knows what is left."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from isoseg.classmap.mosaic import is_own_mosaic
from isoseg.errors import OutputError
from isoseg.staging import Stage

RECEIPTS = ".batch"


def receipt_path(main: Path) -> Path:
    return main.parent / RECEIPTS / f"{main.name}.json"


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Receipt:
    order: str = ""
    """A digest of what the user asked for. Replacing another order's files takes --overwrite."""
    state: str | None = None
    """A digest of the inputs at the time. When they change, the files are made again."""
    files: dict[str, str] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Outputs:
    """Files that are written together. The first is the main one."""

    files: Sequence[Path]
    order: str | None
    """None while it is not yet known."""
    overwrite: bool

    @property
    def receipt_path(self) -> Path:
        """Staged last, it arrives first and leaves last, and so covers a run that is killed."""
        return receipt_path(self.files[0])

    def receipt(self) -> Receipt:
        try:
            return Receipt(**json.loads(self.receipt_path.read_bytes()))
        except (OSError, TypeError, ValueError):
            return Receipt()

    def intact(self) -> Receipt | None:
        """The receipt, if the files are all there and were made for this order.

        The user's changes to a legend or a style may stay, unless --overwrite says otherwise.
        """
        receipt, watched = self.receipt(), self.files if self.overwrite else self.files[:1]
        present = all(file.name in receipt.files and file.is_file() for file in self.files)
        whole = receipt.order == self.order and present
        return receipt if whole and all(_is_own(file, receipt) for file in watched) else None

    def finished(self, state: str | None) -> Receipt | None:
        """A state of None is one that is not known."""
        return self.intact() if state and self.receipt().state == state else None

    def check(self) -> None:
        """Refuse to replace anything but this order's own work."""
        receipt = self.receipt()
        for file in () if self.overwrite else filter(Path.exists, self.files):
            if file.name not in receipt.files:
                raise OutputError(f"{file} exists; replace it with --overwrite")
            if not _is_own(file, receipt):
                raise OutputError(
                    f"{file} has changed since it was written; move it away, or replace it with "
                    "--overwrite"
                )
            if self.order not in (None, receipt.order):
                raise OutputError(
                    f"{file} was made from another scene, model or options; choose another "
                    "folder, or replace it with --overwrite"
                )

    def sign(self, stage: Stage, state: str | None, **facts: Any) -> None:
        """Call it when the files are staged."""
        written = {file.name: file_digest(stage.path(file)) for file in self.files}
        receipt = Receipt(self.order or "", state, written, facts)
        stage.path(self.receipt_path).write_text(json.dumps(asdict(receipt)))

    def discard(self) -> None:
        """Remove the files, except those that the user put there or changed."""
        receipt = self.receipt()
        for file in self.files:
            if file.name in receipt.files and _is_own(file, receipt):
                file.unlink()
        self.receipt_path.unlink(missing_ok=True)

    def leftovers(self) -> list[Path]:
        """What an earlier run wrote beside the main file, and this one does not."""
        receipt = self.receipt()
        beside = (self.files[0].with_name(name) for name in receipt.files)
        return [file for file in beside if file not in self.files and _is_own(file, receipt)]


def _is_own(file: Path, receipt: Receipt) -> bool:
    try:
        # Merely showing a raster makes QGIS add statistics to these two kinds.
        if file.name.endswith(".aux.xml") or (file.suffix == ".vrt" and is_own_mosaic(file)):
            return True
        return file_digest(file) == receipt.files[file.name]
    except OSError:
        return False
