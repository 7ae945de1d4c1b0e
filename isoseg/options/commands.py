"""The groups of options that the commands take, in the order of their help."""

from isoseg.options.apply import ApplyOptions
from isoseg.options.batch import BatchApplyOptions, BatchOptions, SchedulerOptions
from isoseg.options.editing import (
    CleanOptions,
    RecodeOptions,
    SegmentOptions,
    SplitClusterOptions,
    SplitOptions,
)
from isoseg.options.fit import ClusterOptions, SampleOptions
from isoseg.options.output import MapOptions, OutputOptions
from isoseg.options.reference import ReferenceOptions
from isoseg.options.report import ReportOptions, ReportSceneOptions
from isoseg.options.run import RunOptions
from isoseg.options.scene import SceneOptions

FIT = (ClusterOptions, SceneOptions, SampleOptions, OutputOptions, RunOptions)
CLASSIFY = (
    ClusterOptions,
    SceneOptions,
    SampleOptions,
    CleanOptions,
    SegmentOptions,
    ApplyOptions,
    ReportOptions,
    MapOptions,
    RunOptions,
    SchedulerOptions,
)
BATCH = (BatchOptions, *(BatchApplyOptions if g is ApplyOptions else g for g in CLASSIFY))
CLEAN = (CleanOptions, MapOptions, RunOptions)
RECODE = (RecodeOptions, ReferenceOptions, MapOptions, RunOptions)
SPLIT = (SplitOptions, ReportSceneOptions, SplitClusterOptions, MapOptions, RunOptions)
