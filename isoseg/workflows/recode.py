"""From spectral classes to named and merged ones."""

import logging
import os
from pathlib import Path
from typing import Any

from isoseg.classmap.files import MapFiles
from isoseg.classmap.reading import ClassMap, open_map
from isoseg.classmap.renaming import Renaming, read_renamings
from isoseg.errors import UsageError
from isoseg.model.edits import Recode
from isoseg.options.base import reject_unknown
from isoseg.options.commands import RECODE
from isoseg.options.editing import RecodeOptions
from isoseg.options.output import MapOptions
from isoseg.options.reference import ReferenceOptions
from isoseg.options.run import RunOptions
from isoseg.post.recoding import plan_recoding
from isoseg.post.reference import Samples, majority_names, read_samples
from isoseg.workflows.deriving import edit_map
from isoseg.workflows.mapping import MapResult

log = logging.getLogger("isoseg")
FilePath = str | os.PathLike[str]


def recode(
    map: FilePath, legend: FilePath | None = None, output: FilePath | None = None, **options: Any
) -> MapResult:
    """Rename, recolor and merge the classes of a map. Classes of the same name become one.

    `legend` is a CSV file with the columns value, name and, if wanted, color. The keywords are the
    options of `isoseg recode`, with underscores; `from_` is --from.
    """
    reject_unknown(options, *RECODE)
    names, field = RecodeOptions.pick(options), ReferenceOptions.pick(options).field
    layout, run = MapOptions.pick(options), RunOptions.pick(options)
    origin = legend or names.from_
    if not origin or (legend and names.from_):
        raise UsageError("give the new names in one way: as LEGEND.csv, or with --from REFERENCE")
    if legend and field:
        raise UsageError("--field is for --from; a legend's columns are value, name and color")
    if output is None:
        raise UsageError("give the map to write, as output")
    files, source = MapFiles.output(output), open_map(map)

    values = [row.value for row in source.legend.rows]
    learned: tuple[str, ...] = ()
    if legend:
        renamings = read_renamings(Path(legend), values, names.encoding)
    else:
        samples = read_samples(source, origin, field)
        renamings, learned = _by_majority(source, samples), (samples.fingerprint,)
    plan = plan_recoding(source.legend, renamings)
    code_of = dict(zip(values, source.codes, strict=True))
    changes = [(code_of[old], code_of[new]) for old, new in plan.targets.items() if old != new]
    edits = [Recode(tuple(changes))]
    return edit_map(
        source,
        edits,
        plan.classes,
        files,
        layout,
        run,
        spectra=plan.spectra,
        inputs=[Path(origin)],
        named_from=learned,
    )


def _by_majority(source: ClassMap, samples: Samples) -> list[Renaming]:
    names = majority_names(source, samples)
    if missed := [str(row.value) for row in source.legend.rows if row.value not in names]:
        log.warning("These classes have no reference data, and stay: %s.", ", ".join(missed))
    # The first of a merged class gives its color, so that is the largest.
    rows = sorted(source.legend.rows, key=lambda row: -row.pixels)
    return [Renaming(row.value, names[row.value]) for row in rows if row.value in names]
