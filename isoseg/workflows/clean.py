"""From a speckled map to a clean one."""

import os
from typing import Any

from isoseg import jit
from isoseg.classmap.files import MapFiles
from isoseg.classmap.reading import open_map
from isoseg.errors import UsageError
from isoseg.model.edits import cleaning_edits
from isoseg.options.base import reject_unknown
from isoseg.options.commands import CLEAN
from isoseg.options.editing import CleanOptions
from isoseg.options.output import MapOptions
from isoseg.options.run import RunOptions
from isoseg.post.editing import check_edits
from isoseg.workflows.deriving import edit_map, plain_classes
from isoseg.workflows.mapping import MapResult


def clean(map: str | os.PathLike[str], output: str | os.PathLike[str], **options: Any) -> MapResult:
    """Remove speckle from a class map, isoseg's or another program's.

    The keywords are the options of `isoseg clean`, with underscores.
    """
    reject_unknown(options, *CLEAN)
    edits, run = cleaning_edits(CleanOptions.pick(options)), RunOptions.pick(options)
    files, layout = MapFiles.output(output), MapOptions.pick(options)
    if not edits:
        raise UsageError("say how to clean: --majority N, --min-area AREA, or both")
    jit.warm_up()
    source = open_map(map)
    check_edits(edits, source.grid, run)
    return edit_map(source, edits, plain_classes(source), files, layout, run)
