"""How numba compiles isoseg's kernels."""

from isoseg.jit.compiling import kernel, warm_up

__all__ = ["kernel", "warm_up"]
