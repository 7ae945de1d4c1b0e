"""Starts QGIS, for the tests and for benchmarks/plugin.py."""

import json
import os
import subprocess
from pathlib import Path

from isoseg.cli.plugin import NAME, install_plugin

OFFLINE = """\
[qgis]
checkVersion=false
allowVersionCheck=false
[core]
httpsfeedqgisorg\\disabled=true
[fonts]
downloadMissingFonts=false
[plugin-manager]
automatically-check-for-updates=false
"""


class Qgis:
    """A real QGIS, offscreen, whose profile is temporary and holds the plugin."""

    def __init__(self, prefix, home):
        self.prefix, share = prefix, prefix / "share"
        profile = home / "profiles" / "default"
        self.plugin = install_plugin(profile)
        (profile / "QGIS").mkdir()
        (profile / "QGIS" / "QGIS3.ini").write_text(f"{OFFLINE}[PythonPlugins]\n{NAME}=true\n")
        folders = [share / "qgis/python", share / "qgis/python/plugins", self.plugin.parent]
        caches = {name: value for name, value in os.environ.items() if "CACHE" in name}
        # PYTHONHOME and the data folders would break isoseg, if it inherited them.
        self.environment = {
            "XDG_CACHE_HOME": str(Path.home() / ".cache"),
            **caches,
            "PATH": f"{prefix / 'bin'}:{os.defpath}",
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "XDG_RUNTIME_DIR": str(home),
            "QGIS_CUSTOM_CONFIG_PATH": str(home),
            "QGIS_PREFIX_PATH": str(prefix),
            "QT_QPA_PLATFORM": "offscreen",
            "PYTHONHOME": str(prefix),
            "PYTHONPATH": os.pathsep.join(map(str, folders)),
            "GDAL_DATA": str(share / "gdal"),
            "PROJ_DATA": str(share / "proj"),
            "PROJ_NETWORK": "OFF",
        }

    def start(self, program, *arguments, cwd=None):
        command = [self.prefix / "bin" / program, *arguments]
        return subprocess.run(
            command, env=self.environment, cwd=cwd, capture_output=True, text=True, timeout=600
        )

    def process(self, algorithm, cwd=None, **parameters):
        """Run an algorithm in qgis_process, and return its results."""
        arguments = [
            f"--{name}={item}"
            for name, value in parameters.items()
            for item in (value if isinstance(value, list) else [value])
        ]
        done = self.start("qgis_process", "--json", "run", algorithm, *arguments, cwd=cwd)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)["results"]

    def inside(self, function, *arguments):
        """Call a function of in_qgis.py through PyQGIS."""
        script = Path(__file__).with_name("in_qgis.py")
        done = self.start("python", script, function, json.dumps(arguments, default=str))
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1])
