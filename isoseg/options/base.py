"""How options are declared, checked and sorted into their groups."""

import difflib
from collections.abc import Callable, Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any, ClassVar, Self

from isoseg.errors import UsageError


@dataclass(frozen=True)
class Spec:
    """What the command line needs to know of an option."""

    parse: Callable[[Any], Any]
    """Takes text or a Python value, its own results included; raises ValueError."""
    help: str
    metavar: str | None
    """None for a switch."""
    short: str | None
    everyday: bool
    repeatable: bool


def option(
    default: Any,
    parse: Callable[[Any], Any],
    metavar: str | None,
    help: str,
    *,
    short: str | None = None,
    everyday: bool = False,
    repeatable: bool = False,
) -> Any:
    """Declare a field of an `Options` class."""
    spec = Spec(parse, help, metavar, short, everyday, repeatable)
    return field(default=default, metadata={"spec": spec})


def switch(help: str, *, everyday: bool = False) -> Any:
    return option(False, bool, None, help, everyday=everyday)


def flag(name: str) -> str:
    """The command line's spelling of a keyword."""
    return "--" + name.rstrip("_").replace("_", "-")


@dataclass(frozen=True)
class Options:
    """A group of options. Creating one parses and checks its values; None means the default."""

    title: ClassVar[str]

    def __post_init__(self) -> None:
        for item, spec in self.specs():
            value = getattr(self, item.name)
            value = item.default if value is None else value
            try:
                object.__setattr__(self, item.name, None if value is None else spec.parse(value))
            except (TypeError, ValueError) as error:
                raise UsageError(f"{spec.short or flag(item.name)}: {error}") from None

    @classmethod
    def specs(cls) -> list[tuple[Field[Any], Spec]]:
        return [(item, item.metadata["spec"]) for item in fields(cls)]

    @classmethod
    def pick(cls, keywords: Mapping[str, Any]) -> Self:
        """This group, from the keywords that belong to it."""
        return cls(**{f.name: keywords[f.name] for f in fields(cls) if f.name in keywords})

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        plain = type(self)()
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        return {
            name: value
            for name, value in values.items()
            if type(value) is not type(getattr(plain, name)) or value != getattr(plain, name)
        }


def reject_unknown(keywords: Mapping[str, Any], *groups: type[Options]) -> None:
    known = [item.name for group in groups for item in fields(group)]
    for name in sorted(keywords.keys() - set(known)):
        close = ["classes"] if name == "k" else difflib.get_close_matches(name, known, 1)
        hint = f"; did you mean {close[0]!r}?" if close else ""
        raise UsageError(f"unknown option {name!r}{hint}")
