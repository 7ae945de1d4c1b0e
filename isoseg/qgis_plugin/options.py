"""Turns the command's description of an option into a parameter, and its value into arguments."""

from __future__ import annotations

import html
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFile,
    QgsProcessingParameterString,
)

Option = dict[str, Any]
"""As isoseg.cli.describing writes it."""

# Where an option's name makes a poor label.
LABELS = {
    "classes": "Number of classes",
    "class": "Value of the class to split",
    "majority": "Majority window",
    "min_area": "Smallest patch",
    "per_class": "Points per class",
    "count": "Points in all",
    "model": "Saved model",
    "init": "Starting centers",
    "initial": "Initial classes",
    "pca": "Principal components",
    "cog": "Cloud-optimized GeoTIFF",
    "co": "Creation options",
    "overwrite": "Overwrite files that lie beside a new output",
}


def parameter_for(name: str, option: Option, *, required: bool) -> QgsProcessingParameterDefinition:
    """Numbers are text, like `2:30` and `0.5ha`: the command checks them, in its own words."""
    key, default = name.upper(), option["default"]
    label = LABELS.get(name) or name.replace("_", " ").capitalize()
    if option["metavar"] is None:
        return QgsProcessingParameterBoolean(key, label, default)
    if option["choices"]:
        choices, optional = option["choices"], default is None
        return QgsProcessingParameterEnum(key, label, choices, False, default, optional, True)
    if option["metavar"] == "FILE":
        return QgsProcessingParameterFile(key, label, optional=True)
    text = None if default is None else str(default)
    label += ", one on each line" * option["repeatable"]
    optional = default is None and not required
    return QgsProcessingParameterString(key, label, text, option["repeatable"], optional)


def explained(
    parameter: QgsProcessingParameterDefinition, text: str = "", *, advanced: bool = False
) -> QgsProcessingParameterDefinition:
    parameter.setHelp(html.escape(text, quote=False))
    if advanced:
        parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return parameter


def arguments_for(option: Option, value: bool | str) -> list[str]:
    """Each value is joined to its flag, so that none can be read as an option."""
    if isinstance(value, bool):
        return [option["flag"]] * value
    if not value.strip() or (option["default"] is not None and value == str(option["default"])):
        return []
    values = value.splitlines() if option["repeatable"] else [value]
    return [f"{option['flag']}={item}" for item in values if item.strip()]
