"""Builds click commands from the groups of options."""

import functools
from collections import defaultdict
from collections.abc import Callable
from dataclasses import Field
from typing import Any

import click

from isoseg.cli.console import Console
from isoseg.options.base import Options, Spec, flag

EVERYDAY = "Options"
MESSAGES = "Messages"


class TitledOption(click.Option):
    def __init__(self, *names: Any, title: str = EVERYDAY, **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.title = title


class GroupedCommand(click.Command):
    """Its help lists the everyday options first, and the rest under their titles."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = defaultdict(list, {EVERYDAY: []})
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections[getattr(parameter, "title", MESSAGES)].append(record)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)


def output_option(metavar: str, help: str) -> Callable[[Any], Any]:
    settings: dict[str, Any] = {"required": True, "metavar": metavar, "help": help}
    return click.option("-o", "--output", cls=TitledOption, **settings)


def command(*groups: type[Options]) -> Callable[[Callable[..., Any]], click.Command]:
    """Make a command that takes these groups of options, and --json, -q and -v.

    The function gets a Console, its own arguments, and the options that were given, unparsed.
    """

    def build(function: Callable[..., Any]) -> click.Command:
        @functools.wraps(function)
        def run(as_json: bool, quiet: bool, verbose: bool, **values: Any) -> Any:
            given = {
                name: value for name, value in values.items() if value not in (None, (), False)
            }
            with Console(as_json, quiet, verbose) as console:
                return function(console, **given)

        built = click.command(cls=GroupedCommand)(run)
        built.params += [_option(group, *pair) for group in groups for pair in group.specs()]
        built.params += [
            click.Option(["--json", "as_json"], is_flag=True, help="Print the result as JSON."),
            click.Option(["-q", "--quiet"], is_flag=True, help="Print only errors."),
            click.Option(["-v", "--verbose"], is_flag=True, help="Print every step."),
        ]
        return built

    return build


def _option(group: type[Options], field: Field[Any], spec: Spec) -> TitledOption:
    names = [name for name in (spec.short, flag(field.name), field.name) if name]
    shown = spec.metavar and field.default not in (None, ())
    return TitledOption(
        names,
        title=EVERYDAY if spec.everyday else group.title,
        help=spec.help + (f"  [default: {field.default}]" if shown else ""),
        metavar=spec.metavar,
        is_flag=spec.metavar is None or None,
        multiple=spec.repeatable,
    )
