import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from isoseg.cli.main import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real imagery, which is too large for the repository."""
    folder = os.environ.get("ISOSEG_DATA")
    if not folder:
        pytest.skip("ISOSEG_DATA does not name the folder of real imagery")
    return Path(folder).resolve()


@pytest.fixture
def cli(capfd):
    """Runs the command line in this process, and returns its exit code, stdout and stderr."""

    def run(*arguments):
        capfd.readouterr()
        code = main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        lines = [line for line in err.splitlines(True) if not line.startswith("Compiling for")]
        return code, out, "".join(lines)

    return run
