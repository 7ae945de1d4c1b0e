"""What QGIS loads: the plugin, and its Processing provider."""

from __future__ import annotations

import json

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis.core import QgsApplication, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .algorithms import ALGORITHMS
from .command import COMMAND_SETTING, FOLDER


class Provider(QgsProcessingProvider):
    def __init__(self) -> None:
        super().__init__()
        # Written with the plugin, so that starting QGIS starts no other process.
        self._described = json.loads((FOLDER / "commands.json").read_bytes())

    def id(self) -> str:
        return "isoseg"

    def name(self) -> str:
        return "isoseg"

    def versionInfo(self) -> str:
        return self._described["version"]

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(FOLDER / "icon.svg")

    def load(self) -> bool:
        ProcessingConfig.settingIcons[self.name()] = self.icon()
        label = "isoseg command (empty: find it)"
        ProcessingConfig.addSetting(
            Setting(self.name(), COMMAND_SETTING, label, "", valuetype=Setting.STRING)
        )
        ProcessingConfig.readSettings()
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        ProcessingConfig.removeSetting(COMMAND_SETTING)

    def loadAlgorithms(self) -> None:
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm(self._described))

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "tiff"]

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return ["gpkg", "fgb", "geojson"]

    def supportsNonFileBasedOutput(self) -> bool:
        return False


class Plugin:
    def __init__(self) -> None:
        self._provider: Provider | None = None

    def initProcessing(self) -> None:
        if self._provider is None:
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider(self._provider)
        self._provider = None
