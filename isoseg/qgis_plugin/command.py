"""Finds the isoseg command, runs it in its own environment, and follows or stops it."""

from __future__ import annotations

import html
import json
import os
import queue
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from processing.core.ProcessingConfig import ProcessingConfig
from qgis.core import QgsProcessingException, QgsProcessingFeedback

FOLDER = Path(__file__).parent
COMMAND_SETTING = "ISOSEG_COMMAND"
EVENT_MARK, ERROR_MARK = "@isoseg ", "Error: "
# These point to QGIS's own Python, GDAL and PROJ, which would break the command's.
OF_QGIS = (
    *("PYTHONHOME", "PYTHONPATH", "PYTHONEXECUTABLE", "__PYVENV_LAUNCHER__"),
    *("GDAL_DATA", "GDAL_DRIVER_PATH", "GEOTIFF_CSV", "PROJ_LIB", "PROJ_DATA"),
)
SECONDS_TO_STOP = 3
STAGE_SHARE = 0.4  # How many stages will come is unknown, so each fills a share of what is left.
HOW_TO_GET = (
    'Install it outside QGIS, with pipx install ".[vector]" in a clone of isoseg, and run'
    " isoseg qgis install."
    " Or enter its path under Settings > Options > Processing > Providers > isoseg."
)


def find_command() -> list[str]:
    if chosen := (ProcessingConfig.getSetting(COMMAND_SETTING) or "").strip().strip('"'):
        if not (program := shutil.which(Path(chosen).expanduser().as_posix())):
            raise QgsProcessingException(f"The isoseg command is not at {chosen}. {HOW_TO_GET}")
        return [program]
    record = FOLDER / "location.json"
    if record.exists() and shutil.which((recorded := json.loads(record.read_bytes()))[0]):
        return recorded
    # Never a .bat file, which a shell would run. A desktop's PATH often lacks pipx's folder.
    name = "isoseg.exe" if os.name == "nt" else "isoseg"
    if program := shutil.which(name) or shutil.which(name, path=str(Path.home() / ".local/bin")):
        return [program]
    raise QgsProcessingException(f"The isoseg command was not found. {HOW_TO_GET}")


class Run:
    """One run of the command. `version` is the release that the plugin was made from."""

    def __init__(self, feedback: QgsProcessingFeedback, version: str) -> None:
        self.result: dict[str, Any] = {}
        """As --json would print it."""
        self.printed = ""
        self._feedback, self._version = feedback, version
        self._pid: int | None = None
        self._error = ""
        self._stages: list[str] = []

    def complete(self, arguments: list[str], outputs: list[Path]) -> None:
        """Raises unless the command succeeds."""
        command = find_command()
        with tempfile.TemporaryFile() as stdout:
            with _start([*command, *arguments], stdout) as process:
                try:
                    for line in self._lines(process):
                        self._take(line.rstrip())
                except BaseException:
                    process.kill()
                    raise
                finally:
                    process.wait()
                    self._remove_staging(outputs)
            stdout.seek(0)
            self.printed = "\n".join(stdout.read().decode(errors="replace").splitlines())
        if self.result:  # Its files are in place, even if Cancel came just after.
            return
        if self._feedback.isCanceled():
            raise QgsProcessingException("Canceled. Nothing was written.")
        if self._error:
            raise QgsProcessingException(self._error)
        if self._pid is None:
            raise QgsProcessingException(f"{command[0]} did not start isoseg. {HOW_TO_GET}")
        raise QgsProcessingException(f"isoseg ended abruptly, with the code {process.returncode}.")

    def as_html(self) -> str:
        return f"<pre>{html.escape(self.printed)}</pre>"

    def _lines(self, process: subprocess.Popen[str]) -> Iterator[str]:
        """Read by a thread, so that Cancel is noticed while the command is silent."""
        lines: queue.SimpleQueue[str] = queue.SimpleQueue()

        def read() -> None:
            try:
                for line in process.stderr or ():
                    lines.put(line)
            finally:
                lines.put("")

        threading.Thread(target=read, daemon=True).start()
        deadline = None
        while True:
            if deadline is None and self._feedback.isCanceled():
                process.terminate()
                deadline = time.monotonic() + SECONDS_TO_STOP
            elif deadline is not None and time.monotonic() > deadline:
                process.kill()
            try:
                line = lines.get(timeout=0.05)
            except queue.Empty:
                continue
            if not line:
                return
            yield line

    def _take(self, line: str) -> None:
        if line.startswith(ERROR_MARK):
            self._error = line.removeprefix(ERROR_MARK)
        elif event := _event(line):
            self._follow(event)
        elif line and not self._feedback.isCanceled():
            self._feedback.pushWarning(line)

    def _follow(self, event: dict[str, Any]) -> None:
        if event["event"] == "start":
            self._pid = event["pid"]
            if event["version"] != self._version:
                self._feedback.pushWarning(
                    f"This plugin is from isoseg {self._version}, and the command is"
                    f" {event['version']}. Update the plugin with: isoseg qgis install"
                )
        elif event["event"] == "progress":
            if self._stages[-1:] != [event["stage"]]:
                self._stages.append(event["stage"])
                self._feedback.setProgressText(event["stage"])
            before = (1 - STAGE_SHARE) ** (len(self._stages) - 1)
            left = before * (1 - STAGE_SHARE * event["percent"] / 100)
            self._feedback.setProgress(max(100 * (1 - left), self._feedback.progress()))
        elif event["event"] == "result":
            self.result = event["result"]
            self._feedback.setProgress(100)

    def _remove_staging(self, outputs: list[Path]) -> None:
        """A killed command cannot do it, and on Windows every Cancel kills."""
        # The pid is the one that isoseg told: on Windows, the process started is only a launcher.
        for output in outputs if self._pid else ():
            for folder in output.parent.glob(f".isoseg-????????-{self._pid}-*"):
                shutil.rmtree(folder, ignore_errors=True)


def _event(line: str) -> dict[str, Any] | None:
    try:
        return json.loads(line.removeprefix(EVENT_MARK)) if line.startswith(EVENT_MARK) else None
    except ValueError:  # A library wrote into the line.
        return None


def _start(command: list[str], stdout: Any) -> subprocess.Popen[str]:
    environment = {name: value for name, value in os.environ.items() if name not in OF_QGIS}
    try:
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            env=environment | {"ISOSEG_EVENTS": "1", "PYTHONIOENCODING": "utf-8:replace"},
            encoding="utf-8",
            errors="replace",
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        message = f"Cannot run {command[0]}: {error.strerror}. {HOW_TO_GET}"
        raise QgsProcessingException(message) from error
