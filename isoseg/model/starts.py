"""Starting centers that the user gives as a file or a model."""

import csv
from dataclasses import replace
from pathlib import Path

from isoseg.errors import UsageError
from isoseg.model.model import Model
from isoseg.model.storage import load_model
from isoseg.options.fit import INIT_METHODS, ClusterOptions


def start_files(options: ClusterOptions) -> list[str]:
    named = isinstance(options.init, str) and options.init not in INIT_METHODS
    return [options.init] if named else []


def with_given_centers(options: ClusterOptions) -> ClusterOptions:
    """The options, with `init` as the name of a method or as centers."""
    start = options.init
    if start_files(options):
        if not Path(start).is_file():
            methods = ", ".join(INIT_METHODS)
            raise UsageError(f"--init: {start!r} is neither a file nor one of {methods}")
        start = load_model(start) if start.lower().endswith(".json") else _read_centers(Path(start))
    if isinstance(start, Model):
        start = start.classifier.centers
    elif not isinstance(start, str | tuple | list):
        raise UsageError(f"--init: expected a method, a file, a model or centers, not {start!r}")
    return replace(options, init=start)


def _read_centers(path: Path) -> list[list[float]]:
    """A center on each line, below any title and header. Of a legend, the means are taken."""
    # Only digits matter here, so letters in another encoding may be garbled.
    lines = path.read_text("utf-8-sig", "replace").splitlines()
    body = "".join(line for line in lines if any(map(str.isdigit, line)))
    delimiter = next((mark for mark in "\t;" if mark in body), ",")
    centers: list[list[float]] = []
    columns: list[int] = []
    for number, row in enumerate(csv.reader(lines, delimiter=delimiter), 1):
        cells = [row[i] for i in columns if i < len(row)] if columns else row
        cells = [cell.strip().replace(",", ".") for cell in cells if cell.strip()]
        try:
            centers += [[float(cell) for cell in cells]] if cells else []
        except ValueError:
            if centers:
                raise UsageError(f"--init: line {number} of {path} is not all numbers") from None
            columns = [i for i, title in enumerate(row) if title.strip().lower().endswith("_mean")]
    return centers
