"""The commands that a report quotes."""

import os
import shlex
import subprocess
from collections.abc import Mapping
from typing import Any

from isoseg.classmap.files import MapFiles
from isoseg.model.model import Model
from isoseg.model.naming import suggest_classes
from isoseg.options.base import flag
from isoseg.options.commands import CLASSIFY

SPECS = {field.name: spec for group in CLASSIFY for field, spec in group.specs()}


def classify_command(model: Model, files: MapFiles) -> str | None:
    """Run in the map's folder, it makes the same map under another name."""
    if not model.source.get("inputs"):
        return None
    same_scene = model.fit.source == model.source
    if same_scene and _follows_from_options(model):
        how = _arguments(model.fit.options)
    else:
        how = ["--model", _local(files.model.name), *["--force"] * (not same_scene)]
    scene = [*model.source["inputs"], *_arguments(model.source.get("options", {}))]
    return _quoted(["classify", *scene, *how, "-o", _local(f"{files.map.stem}-again.tif")])


def _follows_from_options(model: Model) -> bool:
    """False after any edit, and where the fit started from centers that a file held."""
    suggested = suggest_classes(model.bands, model.classifier.centers[:, : len(model.bands)])
    as_fitted = model.classes == suggested and model.values == tuple(c.value for c in suggested)
    return as_fitted and not model.edits and isinstance(model.fit.options.get("init", ""), str)


def recode_command(files: MapFiles, csv_name: str) -> str:
    names = files.map.name, csv_name, f"{files.map.stem}-named.tif"
    given, table, output = map(_local, names)
    return _quoted(["recode", given, table, "-o", output])


def _arguments(options: Mapping[str, Any]) -> list[str]:
    words = []
    for name, value in options.items():
        spec = SPECS.get(name)
        option = (spec and spec.short) or flag(name)
        if value is True:
            words.append(option)
        elif not isinstance(value, list | tuple):
            words += [option, str(value)]
        elif spec and spec.repeatable:
            words += [word for item in value for word in (option, str(item))]
        elif name == "classes":
            words += [option, ":".join(map(str, dict.fromkeys(value)))]
        else:
            words += [option, ",".join(map(str, value))]
    return words


def _local(name: str) -> str:
    """A file's name, which must not pass for an option."""
    return f"./{name}" if name.startswith("-") else name


def _quoted(words: list[str]) -> str:
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(["isoseg", *words])
