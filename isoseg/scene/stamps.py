"""Tells whether a scene's files have changed since an earlier run, without reading them."""

import os
from collections.abc import Iterable
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from urllib.request import Request, urlopen

from isoseg.locations import absolute, public

TIMEOUT_SECONDS = 20


def stamps(files: Iterable[str], names: Iterable[str]) -> list[str] | None:
    """They change whenever one of `files` does; None if that cannot be known.

    `names` are the inputs as given, with the secrets that `files` lack.
    """
    signed = {public(name).removeprefix("/vsicurl/"): name for name in names}
    found = []
    for file in files:
        url = signed.get(file.removeprefix("/vsicurl/"), file).removeprefix("/vsicurl/")
        stamp = _of_url(url) if url.startswith(("http://", "https://")) else _of_path(Path(file))
        if not stamp:
            return None
        found.append(f"{public(absolute(file))} {stamp}")
    return sorted(found)


def _of_path(path: Path) -> str | None:
    with suppress(OSError):
        members = sorted(path.rglob("*")) if path.is_dir() else [path]
        # Programs set the time of modification as they like, but not the time of change.
        return repr([(s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in map(os.stat, members)])
    return None


def _of_url(url: str) -> str | None:
    # A URL that is signed for GET refuses HEAD.
    with (
        suppress(OSError, HTTPException, ValueError),
        urlopen(Request(url, headers={"Range": "bytes=0-0"}), timeout=TIMEOUT_SECONDS) as reply,
    ):
        marks = [reply.headers[name] for name in ("ETag", "Last-Modified", "Content-Range")]
        return repr(marks) if any(marks[:2]) else None
    return None
