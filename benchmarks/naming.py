"""How well the suggested names agree with labelled water and forest.

    python benchmarks/naming.py LABELLED [--seeds N] [-k N]

LABELLED has a folder for each scene, with image.tif, truth.tif and classes.csv. Scenes with
neither label are left out.
"""

import argparse
import csv
import tempfile
from pathlib import Path

import numpy as np
import rasterio

import isoseg

# The share of the pixels in the second set that are also in the first.
FIGURES = {
    "water named water": ("named water", "water"),
    "... or wetland": ("named wet", "water"),
    "forest named vegetation": ("named vegetation", "forest"),
    "named water is water": ("water", "named water"),
}


def read(path):
    with rasterio.open(path) as dataset:
        return dataset.read(1)


def label_values(folder):
    with (folder / "classes.csv").open() as file:
        return {name: int(value) for value, name in list(csv.reader(file))[1:]}


def counts(folder, **options):
    """For each of FIGURES, the pixels that agree and the pixels in all."""
    with tempfile.TemporaryDirectory() as scratch:
        result = isoseg.classify(folder / "image.tif", Path(scratch, "map.tif"), **options)
        mapped, truth = read(result.path), read(folder / "truth.tif")
    labelled = (truth > 0) & (mapped > 0)
    mapped, truth, values = mapped[labelled], truth[labelled], label_values(folder)

    def named(*words):
        rows = result.legend.rows
        return np.isin(mapped, [row.value for row in rows if any(w in row.name for w in words)])

    sets = {label: truth == values.get(label, 0) for label in ("water", "forest")}
    sets["named water"], sets["named wet"] = named("Water"), named("Water", "Wetland")
    sets["named vegetation"] = named("vegetation")
    return np.array([((sets[a] & sets[b]).sum(), sets[b].sum()) for a, b in FIGURES.values()])


def show(title, runs):
    """The mean share over (seed, figure, 2) counts, and that of the worst seed."""
    cells = []
    for agree, total in np.transpose(runs, (1, 2, 0)):
        worst = (agree / total.clip(1))[total > 0].min(initial=1)
        cells.append(f"{agree.sum() / total.sum():.1%} ({worst:.1%})" if total.any() else "-")
    print(f"{title:20}" + "".join(f"{cell:>25}" for cell in cells))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("labelled", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("-k", dest="classes")
    given = parser.parse_args()

    print(f"{'mean (worst seed)':20}" + "".join(f"{title:>25}" for title in FIGURES))
    scenes = []
    for folder in sorted(path.parent for path in given.labelled.glob("*/truth.tif")):
        if label_values(folder).keys() & {"water", "forest"}:
            scenes.append(
                [counts(folder, seed=n, classes=given.classes) for n in range(given.seeds)]
            )
            show(folder.name, scenes[-1])
    show("all pixels", np.sum(scenes, axis=0))


if __name__ == "__main__":
    main()
