"""Every failure that isoseg expects. Each message is one line that a user can act on."""

from importlib import import_module
from types import ModuleType


class IsosegError(Exception):
    """The root of isoseg's errors."""


class UsageError(IsosegError, ValueError):
    """An option or argument is wrong."""


class InputError(IsosegError):
    """An input is missing, unreadable or unusable."""


class OutputError(IsosegError):
    """An output cannot be written."""


class ModelError(IsosegError):
    """A model is damaged, or does not fit the scene."""


class ClusterError(IsosegError):
    """The cluster cannot be reached, or cannot do the work."""


class MissingExtraError(IsosegError, ImportError):
    """An optional dependency is not installed."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        message = f'this needs {module}; install it with: pip install "isoseg[{extra}]"'
        raise MissingExtraError(message) from error
