"""Outputs appear together and complete, or not at all."""

import os
import re
import shutil
import socket
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from isoseg.errors import OutputError, UsageError

# A staging folder names its machine and process, so a later run can tell that it was abandoned.
# qgis_plugin/command.py relies on this name to clean up after Cancel.
_PREFIX = f".isoseg-{zlib.crc32(socket.gethostname().encode()):08x}-"


class Stage:
    """Says where to write each output until all are complete."""

    def __init__(self, folders: dict[Path, Path]) -> None:
        self._folders = folders

    def path(self, output: Path) -> Path:
        return self._folders[output.parent] / "new" / output.name

    def scratch(self, name: str) -> Path:
        """A path for a temporary file, on the same disk as the main output."""
        return Path(tempfile.mkdtemp(dir=next(iter(self._folders.values()))), name)

    def _commit(self, files: list[Path]) -> None:
        # The main file leaves first and arrives last, so it never stands beside strange sidecars.
        aside = [(file, self._folders[file.parent] / "old" / file.name) for file in files]
        arrive = [(self.path(file), file) for file in reversed(files)]
        moves = [move for move in aside + arrive if os.path.lexists(move[0])]
        started = 0
        try:
            for source, target in moves:
                started += 1
                source.replace(target)
        except BaseException:
            for source, target in reversed(moves[:started]):
                if not os.path.lexists(source):
                    target.replace(source)
            raise


@contextmanager
def staged(
    outputs: list[Path],
    *,
    overwrite: bool,
    inputs: Iterable[str | Path] = (),
    stale: Iterable[Path] = (),
) -> Iterator[Stage]:
    """Check the destinations now, and move what was written into place on success.

    The first output is the main one. `stale` files describe an earlier main file, and go with it.
    """
    inputs = list(inputs)
    try:
        _check(outputs, inputs, overwrite)
        leaving = [file for file in stale if file not in outputs and not _among(file, inputs)]
        with ExitStack() as cleanup:
            parents = dict.fromkeys(output.parent for output in outputs)
            stage = Stage({parent: cleanup.enter_context(_folder(parent)) for parent in parents})
            yield stage
            stage._commit(outputs + leaving)
    except OSError as error:
        raise OutputError(f"cannot write {outputs[0]}: {error.strerror or error}") from error


def _among(file: Path, others: list[str | Path]) -> bool:
    # os.path's tests, unlike Path's, accept any text, such as a long URL.
    return file.exists() and any(os.path.exists(o) and file.samefile(o) for o in others)  # noqa: PTH110


def _check(outputs: list[Path], inputs: list[str | Path], overwrite: bool) -> None:
    if len({output.resolve() for output in outputs}) < len(outputs):
        raise UsageError(f"two outputs beside {outputs[0]} would have the same name")
    for output in outputs:
        if not output.parent.is_dir():
            raise OutputError(f"cannot write {output}: there is no folder {output.parent}")
        if output.exists() and not output.is_file():
            raise OutputError(f"cannot write {output}: it is a folder or a device, not a file")
        if _among(output, inputs):
            raise OutputError(f"{output} is an input, which is never replaced; choose another name")
    for output in outputs:
        if output.exists() and not overwrite:
            raise OutputError(f"{output} exists; replace it with --overwrite")


@contextmanager
def _folder(parent: Path) -> Iterator[Path]:
    _remove_abandoned(parent)
    folder = Path(tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getpid()}-", dir=parent))
    try:
        (folder / "new").mkdir()
        (folder / "old").mkdir()
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _remove_abandoned(parent: Path) -> None:
    for folder in parent.glob(f"{_PREFIX}*"):
        import psutil

        owner = re.match(r"\d+", folder.name.removeprefix(_PREFIX))
        with suppress(OSError):
            if owner and not psutil.pid_exists(int(owner[0])):
                shutil.rmtree(folder)
