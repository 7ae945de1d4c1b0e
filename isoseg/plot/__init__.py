"""Figures and the report: the only code that uses matplotlib.

Nothing here goes through pyplot, so the user's backend and open figures stay as they are.
"""

from isoseg.plot.run import animation, class_count, samples

__all__ = ["animation", "class_count", "samples"]
