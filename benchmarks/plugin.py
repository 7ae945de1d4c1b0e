"""What the QGIS plugin adds to a run. ISOSEG_QGIS names the prefix of a QGIS."""

import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from scenes import S2
from timing import row, run, seconds, table
from whole_runs import SAMPLE, classify

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from qgis_provider.offscreen import Qgis


def plugin(bench):
    columns = "Scene", "qgis_process", "QGIS's start-up", "Command line", "Added"
    table("classify -k 10 in QGIS, in seconds", *columns)
    with tempfile.TemporaryDirectory() as home:
        qgis = Qgis(Path(os.environ["ISOSEG_QGIS"]), Path(home))
        sample = Path(shutil.copy(SAMPLE, home))  # QGIS leaves statistics beside what it opens.
        for title, scene in ("Sample", sample), ("Full tile", bench.build(S2)):
            given = {"INPUT": scene.resolve(), "CLASSES": 10, "OUTPUT": Path(home, "map.tif")}
            calls = (
                partial(qgis.process, "isoseg:classify", **given),
                partial(qgis.process, "native:rasterlayerproperties", INPUT=given["INPUT"]),
                partial(run, classify(bench, scene, classes=10)),
            )
            whole, idle, command = (seconds(call, bench.rounds + 2) for call in calls)
            row(title, *(f"{t:.2f}" for t in (whole, idle, command, whole - idle - command)))
