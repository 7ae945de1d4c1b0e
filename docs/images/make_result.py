"""Makes result.png: the sample scene beside its map. Run it from anywhere."""

import io
import tempfile
from pathlib import Path

from PIL import Image

import isoseg
from isoseg.classmap.reading import open_map
from isoseg.options.run import RunOptions
from isoseg.plot.picture import map_figure
from isoseg.plot.preview import Preview, preview_scene
from isoseg.scene.opening import reopen_scene
from isoseg.scene.plan import reading

HERE = Path(__file__).resolve().parent

with tempfile.TemporaryDirectory() as folder:
    result = isoseg.classify(HERE.parents[1] / "data" / "virginia.tif", Path(folder, "map.tif"))
    preview = Preview(open_map(result.path))
with reopen_scene(result.model.source, None) as scene, reading(scene, RunOptions()) as pixels:
    image = preview_scene(pixels, preview, scene.bands).image

figure = map_figure(preview)
left = figure.add_axes((-1.025, 0, 1, 1), xticks=[], yticks=[])
left.imshow(image, aspect="auto", interpolation="nearest")
left.set_xlabel("Contains modified Copernicus Sentinel data", loc="left", labelpad=10)

drawn = io.BytesIO()
figure.savefig(drawn, dpi=image.shape[1] / figure.get_figwidth(), bbox_inches="tight")
# A palette keeps the file small.
picture = Image.open(drawn).convert("RGB").quantize(160, Image.Quantize.MAXCOVERAGE, kmeans=1)
picture.save(HERE / "result.png", optimize=True)
