"""The names by which GDAL finds data: paths, URLs, archive members and subdatasets."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

REMOTE = re.compile(r"\b(?!zip:|tar:|gzip:|file:|vrt:)[a-z][a-z0-9]+://|/vsi(?!zip|tar|gzip|mem)")
ARCHIVE = re.compile(r"^(?:/vsi(?:zip|tar|gzip)/)+|^(?:zip|tar|gzip|file|vrt)://")


def is_remote(name: str) -> bool:
    return bool(REMOTE.search(name))


def public(name: str) -> str:
    """`name` without what may be a secret: a URL's query, user and password."""
    if not is_remote(name):
        return name
    return re.sub(r"(?<=://)[^/]*@", "", re.sub(r'\?[^"]*', "", name))


def scrub(text: str, name: str = "") -> str:
    """A library's message without the secret of `name`, or of any other URL."""
    if is_remote(name):
        for secret in re.findall(r'\?[^"]+|(?<=://)[^/]*@', name):
            text = text.replace(secret, "").replace(unquote(secret), "")
    return re.sub(r"[^\s'`]+", lambda word: public(word[0]), text)


def local_file(name: str) -> str | None:
    """The part of `name` that is on disk: all of it, its archive, or a subdataset's container."""
    if os.path.exists(name):  # noqa: PTH110 - Path.exists raises on a name that is too long.
        return name
    if is_remote(name):
        return None
    parts = re.findall(r'(?:\b[A-Za-z]:[\\/])?[^:"!?{}]+', ARCHIVE.sub("", name))
    if ARCHIVE.match(name):
        parts += [part[: slash.start()] for part in parts for slash in re.finditer("/", part)]
    return next(filter(os.path.isfile, parts), None)


def absolute(name: str) -> str:
    """A name that works from any folder. A link keeps its own name, which may say what it is."""
    if not (file := local_file(name)):
        return name
    path = Path(file)
    full = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    return name.replace(file, str(full), 1)


def stem(name: str) -> str:
    """A file's name without folder or extension, or a subdataset's variable."""
    plain = public(name)
    if re.match(r"\w{2,}:(?!//)", plain) and local_file(name) != name:
        return re.split("[:/]", plain)[-1].strip('"')
    return Path(plain).stem
