"""What a batch writes and says of its maps together."""

import logging
from pathlib import Path

from isoseg.classmap.legend import Legend, LegendRow, write_csv
from isoseg.classmap.mosaic import obstacle, write_mosaic
from isoseg.classmap.styles import write_qml
from isoseg.classmap.thumbnails import strangers
from isoseg.staging import staged
from isoseg.workflows.batching.listing import MOSAIC
from isoseg.workflows.batching.maps import SceneMap
from isoseg.workflows.batching.receipts import Outputs, digest, file_digest, receipt_path

log = logging.getLogger("isoseg")

AREA_COLUMNS = 6  # Those of a legend, before its spectra.


def summary_outputs(folder: Path, mosaic: bool, overwrite: bool) -> Outputs:
    names = ["areas.csv", *[f"{MOSAIC}.vrt", f"{MOSAIC}.qml"] * mosaic]
    return Outputs([folder / name for name in names], "", overwrite)


def write_summary(
    folder: Path, maps: dict[str, SceneMap], *, shared: bool, overwrite: bool
) -> tuple[Path, Path | None]:
    """The table of areas and, if the maps have `shared` classes and are tiles, their mosaic."""
    grids = {item.path.name: item.thumbnail.grid for item in maps.values()}
    reason = obstacle(grids) if shared else None
    if reason:
        log.warning("There is no mosaic: %s.", reason)
    outputs = summary_outputs(folder, shared and not reason, overwrite)
    table, *mosaic = outputs.files
    state = digest([file_digest(receipt_path(item.path)) for item in maps.values()])
    if not outputs.finished(state):
        outputs.check()
        stale = outputs.leftovers()
        stale += [Path(f"{file}.ovr") for file in (*mosaic, *stale) if file.suffix == ".vrt"]
        legend = next(iter(maps.values())).legend
        rows = [[n, *row[:AREA_COLUMNS]] for n in maps for row in maps[n].legend.table()]
        with staged([*outputs.files, outputs.receipt_path], overwrite=True, stale=stale) as stage:
            write_csv(stage.path(table), [["scene", *legend.columns[:AREA_COLUMNS]], *rows])
            if mosaic:
                write_mosaic(stage.path(mosaic[0]), grids, legend.rows)
                write_qml(stage.path(mosaic[1]), legend)
            outputs.sign(stage, state)
    return table, mosaic[0] if mosaic else None


def warn_of_seasons(maps: dict[str, SceneMap]) -> None:
    pairs = strangers({name: item.thumbnail for name, item in maps.items()})
    if pairs:
        shared, first, second = min(pairs)
        more = f", as do {len(pairs) - 1} more pairs" if pairs[1:] else ""
        log.warning(
            f"{first} and {second} show the same ground but share few classes ({shared:.0%} of "
            f"its area){more}. A class is the same cover only within one season; to map several "
            "dates, stack them as one scene: isoseg classify DATE1 DATE2 -o MAP.tif"
        )


def total_legend(legends: list[Legend]) -> Legend:
    """Of maps with the same classes, without spectra."""
    pixels = sum(row.pixels for legend in legends for row in legend.rows)
    totals = []
    for rows in zip(*(legend.rows for legend in legends), strict=True):
        count, areas = sum(row.pixels for row in rows), [row.area_ha for row in rows]
        area = None if None in areas else sum(filter(None, areas), 0.0)
        first = rows[0]
        totals.append(
            LegendRow(first.value, first.name, first.color, count, 100 * count / pixels, area)
        )
    return Legend(tuple(totals))
