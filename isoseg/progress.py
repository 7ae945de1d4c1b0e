"""Lets long loops report progress without knowing who, if anyone, shows it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Listener = Callable[[str, int, int], None]
"""Called with the name of a stage, the steps done and the steps in all."""

listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def track(items: Iterable[Item], stage: str, total: int) -> Iterator[Item]:
    """Pass `items` through, and tell the listener of each."""
    tell = listener.get() or (lambda *_: None)
    tell(stage, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        tell(stage, done, total)


@contextmanager
def stage(name: str) -> Iterator[None]:
    """A stage of one step."""
    for _ in track([None], name, 1):
        yield
