"""Land-cover class maps from multiband satellite scenes, without training data."""

from importlib import import_module
from typing import Any

from isoseg.errors import IsosegError
from isoseg.version import __version__

# Loaded on first use, so that `isoseg --help` needs neither numpy nor rasterio.
_HOMES = {
    "classify": "isoseg.workflows.classify",
    "fit": "isoseg.workflows.fit",
    "info": "isoseg.workflows.info",
    "report": "isoseg.workflows.report",
    "clean": "isoseg.workflows.clean",
    "recode": "isoseg.workflows.recode",
    "split": "isoseg.workflows.split",
    "points": "isoseg.workflows.points",
    "assess": "isoseg.workflows.assess",
    "polygons": "isoseg.workflows.polygons",
    "batch": "isoseg.workflows.batch",
    "isodata": "isoseg.workflows.isodata",
    "ISODATA": "isoseg.workflows.estimator",
    "Model": "isoseg.model.model",
    "load_model": "isoseg.model.storage",
}

__all__ = ["IsosegError", "__version__"]


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module("isoseg.plot")
    if name not in _HOMES:
        raise AttributeError(f"module 'isoseg' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted([*__all__, *_HOMES, "plot"])
