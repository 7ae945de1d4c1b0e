"""Folders and archives, listed and read alike. A member of an archive has GDAL's name for it."""

import os
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from isoseg.errors import InputError
from isoseg.locations import local_file

ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz")
DEPTH = 6  # A folder of .SAFE products has its bands this far down.


def is_container(name: str) -> bool:
    return local_file(name) == name and (Path(name).is_dir() or name.lower().endswith(ARCHIVES))


def members(container: str, depth: int = DEPTH) -> list[str]:
    """Hidden files are left out, such as the ._ copies that macOS adds to an archive."""
    with _reading(container):
        if Path(container).is_dir():
            return sorted(_walk(Path(container), depth))
        if container.lower().endswith(".zip"):
            with zipfile.ZipFile(container) as packed:
                kind, names = "zip", [i.filename for i in packed.infolist() if not i.is_dir()]
        else:
            with tarfile.open(container) as tar:
                kind, names = "tar", [item.name for item in tar if item.isfile()]
    shown = (name.removeprefix("./") for name in names if not Path(name).name.startswith("."))
    return sorted(f"/vsi{kind}/{container}/{name}" for name in shown)


def _walk(folder: Path, depth: int) -> Iterator[str]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith("."):
                continue
            if not entry.is_dir():
                yield Path(entry.path).as_posix()
            elif depth and os.access(entry.path, os.R_OK):
                yield from _walk(Path(entry.path), depth - 1)


def read_text(name: str) -> str:
    file = local_file(name) or name
    member = name.partition(f"{file}/")[2]
    with _reading(file):
        if file == name:
            data = Path(name).read_bytes()
        elif name.startswith("/vsizip/"):
            with zipfile.ZipFile(file) as packed:
                data = packed.read(member)
        else:
            with tarfile.open(file) as tar:
                found = next(item for item in tar if item.name.removeprefix("./") == member)
                stream = tar.extractfile(found)
                data = stream.read() if stream else b""
    return data.decode("utf-8-sig", "replace")


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError) as error:
        message = f"cannot read {name}: it is truncated or corrupt; download it again"
        raise InputError(message) from error
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror or error}") from error
