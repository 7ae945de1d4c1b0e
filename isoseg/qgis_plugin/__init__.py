"""A QGIS Processing provider that runs the isoseg command.

This folder is copied into QGIS under another name, and runs in QGIS's Python. So its imports are
relative, and it uses only QGIS and the standard library, never isoseg itself. That Python may be
as old as 3.9.
"""

from typing import Any


def classFactory(iface: Any) -> Any:
    from .provider import Plugin

    return Plugin()
