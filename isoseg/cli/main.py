"""The `isoseg` command: finds the subcommands, and turns failures into one line and a code."""

import gc
import io
import os
import pkgutil
import signal
import sys
from importlib import import_module
from types import FrameType
from typing import NoReturn

import click

from isoseg.cli import commands
from isoseg.errors import IsosegError, UsageError
from isoseg.version import __version__


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return getattr(import_module(f"{commands.__name__}.{cmd_name}"), cmd_name)


@click.group(
    cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, message="isoseg %(version)s")
def isoseg() -> None:
    """Turn a satellite scene into a land-cover class map, without training data.

    Start with: isoseg classify scene.tif -o map.tif
    """


def main(arguments: list[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    try:
        return isoseg.main(arguments, "isoseg", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.ClickException as error:
        return _fail(error.format_message(), error.exit_code)
    except IsosegError as error:
        return _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except MemoryError:
        return _fail("out of memory; lower --memory", 1)
    except (click.Abort, KeyboardInterrupt):
        return _fail("interrupted", 130)


def _fail(message: str, code: int) -> int:
    click.echo("Error: " + " ".join(message.splitlines()), err=True)
    return code


def _interrupt(number: int, frame: FrameType | None) -> NoReturn:
    raise KeyboardInterrupt


def run() -> NoReturn:
    """The entry point. It tunes the process, which the library must leave to its caller."""
    signal.signal(signal.SIGTERM, _interrupt)
    # BLAS only sees small matrices here, and its idle threads would spin beside ours.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Our threads already decode JPEG 2000 blocks side by side.
    os.environ.setdefault("OPJ_NUM_THREADS", "0")
    # A class name that the terminal cannot show must not stop the run.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # Decoding threads need the interpreter briefly and often, also while numba is being imported.
    sys.setswitchinterval(0.0005)
    # Imports create many objects and no garbage; searching them takes a third of a short run.
    gc.set_threshold(500_000)
    code = main()
    gc.freeze()
    sys.exit(code)
