"""Puts the QGIS plugin together, and into a profile or an archive."""

import configparser
import json
import os
import sys
import zipfile
from pathlib import Path

from isoseg.cli.describing import describe_commands
from isoseg.errors import OutputError, UsageError
from isoseg.staging import staged
from isoseg.version import __version__

# Not "isoseg": inside QGIS, a plugin of that name would hide the library.
NAME = "isoseg_qgis"
SOURCE = Path(__file__).parent.parent / "qgis_plugin"


def plugin_files() -> dict[str, bytes]:
    files = {file.name: file.read_bytes() for file in sorted(SOURCE.iterdir()) if file.is_file()}
    files["metadata.txt"] += f"version={__version__}\n".encode()
    files["commands.json"] = json.dumps(describe_commands(), indent=1).encode()
    return files


def install_plugin(profile: Path) -> Path:
    """Replaces an earlier copy, and records the command that is running."""
    # A link is left as it is: a virtual environment's Python is one, and its target lacks isoseg.
    # -P keeps a folder called isoseg in QGIS's working directory from being imported.
    command = [sys.executable, "-P", "-m", "isoseg"]
    files = plugin_files() | {"location.json": json.dumps(command).encode()}
    folder = profile / "python" / "plugins" / NAME
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"cannot write {folder}: {error.strerror}") from error
    outputs = [folder / name for name in files]
    with staged(outputs, overwrite=True, stale=list(folder.glob("*.py"))) as stage:
        for output in outputs:
            stage.path(output).write_bytes(files[output.name])
    return folder


def zip_plugin(output: Path, *, overwrite: bool) -> None:
    """The archive is for any machine, so it holds no path of this one."""
    if output.suffix.lower() != ".zip":
        raise UsageError(f"the archive's name must end in .zip: {output}")
    with (
        staged([output], overwrite=overwrite) as stage,
        zipfile.ZipFile(stage.path(output), "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for name, content in plugin_files().items():
            archive.writestr(f"{NAME}/{name}", content)


def find_profiles(wanted: str | None, platform: str = sys.platform) -> list[Path]:
    """The profiles of this name or folder, or else those that QGIS and qgis_process start with."""
    if wanted and Path(wanted).name != wanted:
        if not Path(wanted).is_dir():
            raise UsageError(f"--profile: there is no folder {wanted}")
        return [Path(wanted).absolute()]
    roots = _profile_roots(platform)
    if not wanted:
        return [root / name for root in roots for name in _starting_profiles(root)]
    if found := [root / wanted for root in roots if (root / wanted).is_dir()]:
        return found
    names = sorted({item.name for root in roots for item in root.glob("*") if item.is_dir()})
    raise UsageError(
        f"--profile: QGIS has no profile {wanted!r}; it has {', '.join(names) or 'none yet'}"
    )


def _profile_roots(platform: str) -> list[Path]:
    """One for each major version of QGIS that has been run."""
    if custom := os.environ.get("QGIS_CUSTOM_CONFIG_PATH"):
        return [Path(custom, "profiles").absolute()]
    if platform == "win32":
        data = os.environ.get("APPDATA") or Path.home() / "AppData/Roaming"
    elif platform == "darwin":
        data = Path.home() / "Library/Application Support"
    else:
        data = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share"
    roots = [Path(data, "QGIS", version, "profiles") for version in ("QGIS3", "QGIS4")]
    return [root for root in roots if root.is_dir()] or roots[:1]


def _starting_profiles(root: Path) -> list[str]:
    settings = configparser.ConfigParser(interpolation=None)
    try:
        settings.read(root / "profiles.ini", "utf-8")
    except (configparser.Error, UnicodeError) as error:
        message = f"cannot read {root / 'profiles.ini'}; name the profile with --profile"
        raise UsageError(message) from error
    names = [settings.get("core", key, fallback="") for key in ("defaultProfile", "lastProfile")]
    known = [name for name in (names[0] or "default", names[1]) if name and (root / name).is_dir()]
    return list(dict.fromkeys(known)) or ["default"]
