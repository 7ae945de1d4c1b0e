"""The groups of options that `fit` and `classify` take, in the order of their help."""

from isoseg.options.apply import ApplyOptions
from isoseg.options.fit import ClusterOptions, SampleOptions
from isoseg.options.output import MapOptions, OutputOptions
from isoseg.options.run import RunOptions
from isoseg.options.scene import SceneOptions

FIT = (ClusterOptions, SceneOptions, SampleOptions, OutputOptions, RunOptions)
CLASSIFY = (ClusterOptions, SceneOptions, SampleOptions, ApplyOptions, MapOptions, RunOptions)
