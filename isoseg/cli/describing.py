"""The commands and their options as plain data, from which the QGIS plugin builds its dialogs."""

import inspect
from importlib import import_module
from typing import Any

import click

from isoseg.cli import commands
from isoseg.cli.building import TitledOption
from isoseg.options import parsers
from isoseg.options.base import Options
from isoseg.options.commands import CLASSIFY, CLEAN, RECODE, SPLIT
from isoseg.options.output import OutputOptions
from isoseg.options.points import PointOptions
from isoseg.options.reference import AssessOptions
from isoseg.version import __version__

WRAPPED: dict[str, tuple[type[Options], ...]] = {
    "classify": CLASSIFY,
    "recode": RECODE,
    "split": SPLIT,
    "clean": CLEAN,
    "points": (PointOptions,),
    "assess": (AssessOptions,),
    "polygons": (OutputOptions,),
}


def describe_commands() -> dict[str, Any]:
    from isoseg.workflows.split import INHERITED

    described = {name: _describe(name, groups) for name, groups in WRAPPED.items()}
    for name in INHERITED:  # Their defaults are the model's, which no dialog can know.
        described["split"]["options"][name]["default"] = None
    return {"version": __version__, "commands": described}


def _describe(name: str, groups: tuple[type[Options], ...]) -> dict[str, Any]:
    command: click.Command = getattr(import_module(f"{commands.__name__}.{name}"), name)
    titled = {item.name: item for item in command.params if isinstance(item, TitledOption)}
    options = {
        field.name.rstrip("_"): {
            "flag": titled[field.name].opts[-1],
            "help": spec.help if _choices(spec.parse) else titled[field.name].help,
            "metavar": spec.metavar,
            "default": None if field.default == () else field.default,
            "choices": _choices(spec.parse),
            "repeatable": spec.repeatable,
        }
        for group in groups
        for field, spec in group.specs()
    }
    return {
        "help": inspect.cleandoc(command.help or ""),
        "output": titled["output"].help if "output" in titled else None,
        "options": options,
    }


def _choices(parse: object) -> tuple[str, ...]:
    return parse.names if isinstance(parse, parsers.Choice) else ()
