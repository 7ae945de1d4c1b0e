"""Installing the plugin, and what it relies on. None of this needs QGIS."""

import ast
import configparser
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import isoseg
from isoseg.cli.describing import describe_commands
from isoseg.cli.main import Commands
from isoseg.cli.plugin import SOURCE, find_profiles


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("QGIS_CUSTOM_CONFIG_PATH", "XDG_DATA_HOME", "APPDATA"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("platform", "variable", "folder"),
    [
        ("linux", None, ".local/share/QGIS/QGIS3"),
        ("linux", "XDG_DATA_HOME", "set/QGIS/QGIS3"),
        ("darwin", None, "Library/Application Support/QGIS/QGIS3"),
        ("win32", None, "AppData/Roaming/QGIS/QGIS3"),
        ("win32", "APPDATA", "set/QGIS/QGIS3"),
        ("darwin", "QGIS_CUSTOM_CONFIG_PATH", "set"),
    ],
)
def test_each_platforms_profile(home, monkeypatch, platform, variable, folder):
    if variable:
        monkeypatch.setenv(variable, str(home / "set"))
    assert find_profiles(None, platform) == [home / folder / "profiles/default"]


def test_the_profiles_in_use_and_named_ones(home):
    three, four = (home / f".local/share/QGIS/QGIS{n}/profiles" for n in (3, 4))
    for profile in three / "default", three / "work", three / "old", four / "default":
        profile.mkdir(parents=True)
    (three / "profiles.ini").write_text("[core]\ndefaultProfile=default\nlastProfile=work\n")
    assert find_profiles(None, "linux") == [three / "default", three / "work", four / "default"]
    assert find_profiles("old", "linux") == find_profiles(str(three / "old")) == [three / "old"]
    with pytest.raises(isoseg.IsosegError, match="no profile 'new'; it has default, old, work"):
        find_profiles("new", "linux")


def test_install_records_a_working_command_and_updates(cli, home):
    code, out, _ = cli("qgis", "install", "--profile", home)
    folder = home / "python/plugins/isoseg_qgis"
    assert code == 0 and str(folder) in out and "Manage and Install Plugins" in out
    command = json.loads((folder / "location.json").read_text())
    (home / "isoseg.py").write_text("raise SystemExit(1)")
    version = subprocess.check_output([*command, "--version"], cwd=home, env={}, text=True)
    assert version == f"isoseg {isoseg.__version__}\n"

    (folder / "retired.py").touch()
    assert json.loads(cli("qgis", "install", "--profile", home, "--json")[1])["folders"] == [
        str(folder)
    ]
    assert not (folder / "retired.py").exists()


def test_the_archive(cli, home, monkeypatch):
    monkeypatch.chdir(home)
    assert cli("qgis", "zip")[0] == 0
    with zipfile.ZipFile("isoseg_qgis.zip") as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist()}
    assert {name.split("/")[0] for name in files} == {"isoseg_qgis"}
    assert {"isoseg_qgis/__init__.py", "isoseg_qgis/commands.json"} <= set(files)
    assert not any(sys.executable in text for text in files.values())
    metadata = configparser.ConfigParser()
    metadata.read_string(files["isoseg_qgis/metadata.txt"])
    assert metadata["general"]["version"] == isoseg.__version__
    assert metadata["general"].getboolean("hasProcessingProvider")
    assert f"isoseg_qgis/{metadata['general']['icon']}" in files
    assert "--overwrite" in cli("qgis", "zip")[2]
    assert cli("qgis", "zip", "--overwrite")[0] == 0


def test_the_plugin_imports_only_qgis_and_the_standard_library():
    imported = set()
    for file in SOURCE.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(), feature_version=(3, 9))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.split(".")[0])
    assert imported - sys.stdlib_module_names == {"qgis", "processing"}


def test_every_option_of_a_wrapped_command_is_described():
    for name, described in describe_commands()["commands"].items():
        parameters = Commands().get_command(None, name).params
        flags = {flag for item in parameters for flag in item.opts if flag.startswith("--")}
        flags -= {"--output", "--json", "--quiet", "--verbose"}
        assert {option["flag"] for option in described["options"].values()} == flags


def test_events_tell_the_progress_and_the_result(cli, scene, home, monkeypatch):
    monkeypatch.setenv("ISOSEG_EVENTS", "1")
    _, out, err = cli("classify", scene, "-k4", "-o", home / "map.tif", "--json")
    first, *steps, last = (json.loads(line.removeprefix("@isoseg ")) for line in err.splitlines())
    assert (first["event"], first["version"]) == ("start", isoseg.__version__)
    assert {"event": "progress", "stage": "Classifying", "percent": 100} in steps
    assert last == {"event": "result", "result": json.loads(out)}
