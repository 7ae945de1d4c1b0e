"""From class centers in whatever units a scene has to rough surface reflectance.

Only naming uses this, so it may be off by a hundredth. Where it cannot tell the units, it gives up.
"""

from collections.abc import Sequence

import numpy as np

from isoseg.scene.base import Band
from isoseg.scene.sensors import with_nir

ROLES = ("blue", "green", "red", "nir", "swir1")
NEEDED = ("green", "red", "nir")
SATURATED = 6.6  # The reflectance that the largest 16-bit number stands for.

# For each of ROLES:
DARKEST_GROUND = np.array([0.02, 0.03, 0.02, 0.015, 0.008])  # Clear water, or a closed canopy.
MOST_HAZE = np.array([0.10, 0.06, 0.04, 0, 0])  # What a clear sky adds, seen from above it.
BYTE_GAIN = np.array([0.0018, 0.0024, 0.0022, 0.0034, 0.0024])  # Of TM and ETM+, under a high sun.
MOST_BYTE_HAZE = np.array([90, 60, 50, 18, 15]) * BYTE_GAIN  # With the sensor's own zero.


def missing_roles(bands: Sequence[Band]) -> list[str]:
    """Those that naming needs, and the bands lack."""
    roles = with_nir([band.role for band in bands])
    return [role for role in NEEDED if role not in roles]


def surface_reflectance(
    bands: Sequence[Band], centers: np.ndarray, telling: int
) -> np.ndarray | None:
    """(class, role) for each of ROLES, with NaN for a band that is missing.

    The first `telling` centers decide the units.
    """
    if missing_roles(bands):
        return None
    roles = with_nir([band.role for band in bands])
    known = np.array([role in roles for role in ROLES])
    values = np.full((len(centers), len(ROLES)), np.nan)
    values[:, known] = centers[:, [roles.index(role) for role in ROLES if role in roles]]

    evidence = values[:telling]
    if _are_landsat_bytes(evidence):
        return _without_haze(values * BYTE_GAIN, MOST_BYTE_HAZE)
    reflectance = _unscaled(values, evidence)
    return (
        None if reflectance is None else _without_haze(reflectance, MOST_HAZE * _is_hazy(evidence))
    )


def _is_hazy(values: np.ndarray) -> bool:
    """Dark ground is greener than it is blue, and the sky in front of it is the reverse."""
    blue, green, *_ = values.min(axis=0)
    return not blue < green


def _are_landsat_bytes(values: np.ndarray) -> bool:
    """Raw numbers keep the haze, strongest in blue, that a stretch for display takes out."""
    blue, _, red, *_ = values.min(axis=0)
    complete = not np.isnan(values).any()
    return bool(complete and values.max() <= 255 and blue > max(30, 1.3 * red))


def _unscaled(values: np.ndarray, evidence: np.ndarray) -> np.ndarray | None:
    # Not swir1: it is resampled, and where it blends with fill a class can hold any value.
    green_red_nir = evidence[:, 1:4]
    low, high = green_red_nir.min(), green_red_nir.max()
    if -0.2 < low < 0.5 and high < SATURATED:
        return values
    if low > 6500 and not _is_hazy(evidence):  # Landsat Level-2; Level-1 has another scale.
        return values * 2.75e-5 - 0.2
    # Any land makes some class this bright; raw counts of 10 or 11 bits stay below it.
    if not (-2000 < low < 4000 and 1500 < high < SATURATED * 10_000):
        return None
    # Sentinel-2 adds 1000. A scene that is this bright without it is desert either way.
    return (values - 1000 * (low > 950)) / 10_000


def _without_haze(values: np.ndarray, most: np.ndarray) -> np.ndarray:
    """Dark-object subtraction: what the darkest class has above dark ground is taken for haze."""
    haze = (values.min(axis=0) - DARKEST_GROUND).clip(0, most)
    return (values - haze).clip(0.001)
