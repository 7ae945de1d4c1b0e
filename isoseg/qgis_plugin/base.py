"""What the algorithms share: parameters from the command's options, the run, and its results."""

import html
import tempfile
from pathlib import Path
from typing import Any, ClassVar

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
)
from qgis.PyQt.QtGui import QIcon

from .call import Call
from .command import FOLDER, Run
from .options import arguments_for, explained, parameter_for
from .styling import reopen_layers, style_when_loaded

Parameters = dict[str, Any]


class Algorithm(QgsProcessingAlgorithm):
    """By default it reads the class map INPUT, and writes the class map OUTPUT."""

    command: ClassVar[str]
    title: ClassVar[str]
    result_label: ClassVar[str] = ""
    main: ClassVar[tuple[str, ...]] = ()
    """The options in sight. The others are advanced parameters."""
    required: ClassVar[tuple[str, ...]] = ()
    handled: ClassVar[tuple[str, ...]] = ()
    """The options that a subclass offers in a form of its own, such as a layer."""
    advice: ClassVar[str] = ""
    """What differs from the command line."""

    def __init__(self, described: dict[str, Any]) -> None:
        super().__init__()
        self._described = described
        self.described = described["commands"][self.command]
        self.options = self.described["options"]
        self._written: list[Path] = []

    def createInstance(self) -> "Algorithm":
        return type(self)(self._described)

    def name(self) -> str:
        return self.command

    def displayName(self) -> str:
        return self.title

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(FOLDER / "icon.svg")

    def tags(self) -> list[str]:
        return ["isodata", "unsupervised", "classification", "cluster", "land cover"]

    def shortDescription(self) -> str:
        return html.escape(self.described["help"].partition("\n")[0], quote=False)

    def shortHelpString(self) -> str:
        paragraphs = [self.advice] if self.advice else self.described["help"].split("\n\n")[1:]
        lines = [self.shortDescription()]
        lines += [html.escape(" ".join(text.split()), quote=False) for text in paragraphs]
        lines += [
            f"<b>{parameter.description()}</b>: {parameter.help()}"
            for parameter in self.parameterDefinitions()
            if parameter.name().lower() in self.main
        ]
        return "\n".join([*lines, "Point at any other parameter to see its help."])

    def add(
        self, parameter: QgsProcessingParameterDefinition, option: str = "", advanced: bool = False
    ) -> None:
        """`option` lends its help."""
        text = self.options[option]["help"] if option else ""
        self.addParameter(explained(parameter, text, advanced=advanced))

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.add_inputs()
        self._add_options([name for name in self.main if name not in self.handled])
        self.add_more_inputs()
        self._add_options([name for name in self._plain_options() if name not in self.main])
        self.add_outputs()

    def add_inputs(self) -> None:
        self.add(QgsProcessingParameterRasterLayer("INPUT", "Class map"))

    def add_more_inputs(self) -> None:
        """These follow the options in sight."""

    def add_outputs(self) -> None:
        self.add_output(QgsProcessingParameterRasterDestination("OUTPUT", self.result_label))

    def add_output(self, parameter: QgsProcessingParameterDefinition) -> None:
        self.addParameter(explained(parameter, self.described["output"]))

    def gather(self, call: Call) -> None:
        """Add the inputs, and the options that are `handled`."""
        call.inputs.append(call.raster("INPUT"))

    def more_results(self, call: Call, run: Run) -> dict[str, Any]:
        return {}

    def processAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        try:
            with tempfile.TemporaryDirectory(prefix="isoseg-") as scratch:
                call = Call(self, parameters, context, feedback, Path(scratch))
                run = self._run(call)
            feedback.pushFormattedMessage(run.as_html(), run.printed)
            results = {name: path.as_posix() for name, path in call.outputs.items()}
            self._written = list(call.outputs.values())
            style_when_loaded(self._written, context)
            return results | self.more_results(call, run)
        except OSError as error:
            raise QgsProcessingException(f"{error.filename}: {error.strerror}") from error

    def postProcessAlgorithm(self, context: QgsProcessingContext, feedback: Any) -> dict[str, Any]:
        """Back on the main thread, which owns the project's layers."""
        for output in self._written if context.project() else ():
            reopen_layers(output, context.project())
        return {}  # The results stay as they are.

    def _run(self, call: Call) -> Run:
        run = Run(call.feedback, self._described["version"])
        try:
            if self.described["output"]:
                call.add_output("OUTPUT", "--output")
            self.gather(call)
            for name in self._plain_options():
                option, key = self.options[name], name.upper()
                switch = option["metavar"] is None
                value = call.read(self.parameterAsBoolean, key) if switch else call.text(key)
                call.options += arguments_for(option, value)
            # QGIS asks about the files that the user names, and knows nothing of those beside them.
            if any(path.exists() for path in call.outputs.values()):
                call.options.append("--overwrite")
            arguments = [self.command, *call.options, "--", *call.inputs]
            run.complete(arguments, list(call.outputs.values()))
        finally:
            for file in () if run.result else call.placed:
                file.unlink(missing_ok=True)
        return run

    def _plain_options(self) -> list[str]:
        return [name for name in self.options if name not in self.handled]

    def _add_options(self, names: list[str]) -> None:
        for name in names:
            parameter = parameter_for(name, self.options[name], required=name in self.required)
            self.add(parameter, name, advanced=name not in self.main)
