"""Reads new names and colors from a legend that a person has edited."""

import csv
import io
import logging
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from isoseg.classmap.legend import without_guard
from isoseg.errors import InputError

log = logging.getLogger("isoseg")

# A legend has too few letters to tell one code page from another: a free guess garbles names.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
DELIMITERS = ",;\t|"
TITLES = {"value": "value", "name": "name", "color": "color", "colour": "color"}
LARGEST_FILE = 2**24


@dataclass(frozen=True)
class Renaming:
    """An empty name or color stays as it was."""

    value: int
    name: str
    color: str = ""


def read_renamings(path: Path, values: Collection[int], encoding: str | None) -> list[Renaming]:
    """`values` are those of the map's classes."""
    rows, header = _table(path, _text(path, encoding))
    titles = [TITLES.get(_title(cell)) for cell in rows[header]]
    for title in filter(None, titles):
        if titles.count(title) > 1:
            raise InputError(f"{path}, row {header + 1}: two columns are called {title}")

    renamings, seen = [], dict[int, int]()
    for number, row in enumerate(rows[header + 1 :], header + 2):
        cells = {title: cell.strip() for title, cell in zip(titles, row, strict=False) if title}
        if not any(cells.values()):
            continue
        try:
            if any(cell.strip() for cell in row[len(titles) :]):
                raise ValueError("it has more cells than the header; put the name in quotes")
            value = _value(cells.get("value", ""), values)
            if seen.setdefault(value, number) != number:
                raise ValueError(f"value {value} is already in row {seen[value]}")
            name = re.sub(r"[\x00-\x1f\ufffe\uffff]+", " ", without_guard(cells.get("name", "")))
            renamings.append(Renaming(value, name.strip(), _color(cells.get("color", ""))))
        except ValueError as error:
            raise InputError(f"{path}, row {number}: {error}") from None
    if not renamings:
        raise InputError(f"{path} has no class below its header")
    return renamings


def _text(path: Path, encoding: str | None) -> str:
    import chardet

    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if len(content) > LARGEST_FILE:
        raise InputError(f"{path} is not a legend: it is over {LARGEST_FILE // 2**20} MB")
    found = encoding or chardet.detect(content, include_encodings=ENCODINGS)["encoding"]
    if found is None:
        raise InputError(f"{path} is not text; save the legend as CSV")
    try:
        text = content.decode(found)
    except UnicodeError:
        raise InputError(f"{path} is not in {found}; name its encoding with --encoding") from None
    if not encoding and "1252" in found and not text.isascii():
        log.warning("Read %s as Windows-1252. If the names look wrong, give --encoding.", path)
    return text.removeprefix("\ufeff")


def _title(cell: str) -> str:
    return cell.strip().lower()


def _table(path: Path, text: str) -> tuple[list[list[str]], int]:
    """The rows, under the delimiter that reveals a header, and the index of that header."""
    for delimiter in DELIMITERS:
        rows: list[list[str]] = []
        header = None
        stream = io.StringIO(text, newline="")
        try:
            for row in csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=True):
                if header is None and {"value", "name"} <= set(map(_title, row)):
                    header = len(rows)
                rows.append(row)
        except csv.Error as error:
            if header is not None:
                place = f"{path}, row {len(rows) + 1}"
                raise InputError(
                    f"{place}: a quote is not closed at its cell's end ({error})"
                ) from None
        if header is not None:
            return rows, header
    raise InputError(f"{path} has no header row with the columns value and name")


def _value(cell: str, values: Collection[int]) -> int:
    match = re.fullmatch(r"'?([-+]?\d{1,20})(?:[.,]0{1,2}|[.,]0{4,})?", cell)
    if not match:
        raise ValueError(f"the value {cell!r} is not a whole number" if cell else "it has no value")
    if int(match[1]) not in values:
        raise ValueError(f"the map has no class {cell}")
    return int(match[1])


def _color(cell: str) -> str:
    match = re.fullmatch(r"#?([0-9a-f]{6})|#([0-9a-f]{3})|", cell.lower())
    if not match:
        raise ValueError(f"expected a color such as #2e8b57, not {cell!r}")
    return cell and "#" + (match[1] or "".join(2 * digit for digit in match[2]))
