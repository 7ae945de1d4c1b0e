"""Messages and progress on stderr; results on stdout."""

import json
import logging
import os
import sys
from collections.abc import Callable
from typing import Any, Self

import click

from isoseg import progress
from isoseg.version import __version__

EVENT_MARK = "@isoseg "


class Console(logging.Handler):
    """While entered, it shows what the library logs and how far it has come.

    With ISOSEG_EVENTS=1 it tells a program instead of drawing bars: the start, the progress and
    the result are lines on stderr, each EVENT_MARK and a JSON object.
    """

    def __init__(self, as_json: bool, quiet: bool, verbose: bool) -> None:
        super().__init__(logging.ERROR if quiet else logging.INFO if verbose else logging.WARNING)
        self.as_json, self.quiet = as_json, quiet
        self._events = os.environ.get("ISOSEG_EVENTS") == "1"
        self._told: tuple[str, int] | None = None
        self._bars: Any = None
        self._tasks: dict[str, Any] = {}

    def __enter__(self) -> Self:
        log = logging.getLogger("isoseg")
        self._log_level = log.level
        log.setLevel(self.level)
        log.addHandler(self)
        watched = sys.stderr.isatty() and not self.quiet
        listener = self._tell_progress if self._events else self._advance if watched else None
        self._token = progress.listener.set(listener)
        self._tell("start", version=__version__, pid=os.getpid())
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_bars()
        progress.listener.reset(self._token)
        log = logging.getLogger("isoseg")
        log.removeHandler(self)
        log.setLevel(self._log_level)

    def emit(self, record: logging.LogRecord) -> None:
        if self._bars:
            self._bars.console.out(record.getMessage(), highlight=False)
        else:
            click.echo(record.getMessage(), err=True)

    def result(self, summary: dict[str, Any], show: Callable[[], None]) -> None:
        """Print `summary` under --json; otherwise call `show`, unless quiet."""
        self._stop_bars()
        self._tell("result", result=summary)
        if self.as_json:
            click.echo(json.dumps(summary, indent=2))
        elif not self.quiet:
            show()

    def _tell(self, event: str, **facts: Any) -> None:
        if self._events:
            click.echo(EVENT_MARK + json.dumps({"event": event, **facts}), err=True)

    def _tell_progress(self, stage: str, done: int, total: int) -> None:
        percent = 100 * done // max(total, 1)
        if self._told != (stage, percent):
            self._told = stage, percent
            self._tell("progress", stage=stage, percent=percent)

    def _advance(self, stage: str, done: int, total: int) -> None:
        if self._bars is None:
            import rich.console
            import rich.progress

            screen = rich.console.Console(stderr=True, markup=False)
            self._bars = rich.progress.Progress(console=screen, transient=True)
            self._bars.start()
        if stage not in self._tasks:
            self._tasks[stage] = self._bars.add_task(stage.replace("[", r"\["))
        self._bars.update(self._tasks[stage], completed=done, total=total)

    def _stop_bars(self) -> None:
        if self._bars:
            self._bars.stop()
        self._bars, self._tasks = None, {}
