"""The `@kernel` decorator: numba compilation, with the start-up cost kept low.

A kernel is serial, releases the GIL and allocates nothing: its caller passes in every array.
Such code runs without numba's runtime and typing tables, which take half a second to load.
Kernels that call each other belong in one file, as the cache notices changes file by file.
"""

import contextlib
import functools
import logging
import threading
from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar, cast

log = logging.getLogger("isoseg")
Function = TypeVar("Function", bound=Callable[..., Any])
_loading = threading.RLock()


class _Kernel:
    """Imports numba at the first call, so that commands which compute nothing start quickly."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self.function = function

    @functools.cached_property
    def compiled(self) -> Any:
        with _loading:
            import numba

            # Never fastmath=True, with which isnan is false for NaN.
            flags: dict[str, Any] = {"fastmath": {"contract"}, "_nrt": False, "forceinline": True}
            compiled = numba.njit(nogil=True, error_model="numpy", **flags)(self.function)
            try:
                compiled._cache = _quick_cache()(self.function)
            except RuntimeError:  # No folder can be written, so every run compiles.
                _prepare_to_compile()
            return compiled

    @property
    def _numba_type_(self) -> Any:
        """Lets one kernel call another."""
        return self.compiled._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        return self.compiled(*arguments)


def kernel(function: Function) -> Function:
    """Compile `function`. Its sums keep their order, so results do not depend on tiling."""
    return cast(Function, _Kernel(function))


@functools.cache
def _quick_cache() -> type:
    from numba.core.caching import FunctionCache

    class QuickCache(FunctionCache):
        def load_overload(self, signature: Any, context: Any) -> Any:
            # numba's own method first loads all that compiling needs, SciPy included.
            found = self._load_overload(signature, context)
            if found is None:
                _prepare_to_compile()
                context.refresh()
            return found

        def save_overload(self, signature: Any, compiled: Any) -> None:
            with contextlib.suppress(OSError):  # A full disk must only cost the next start-up.
                super().save_overload(signature, compiled)

    return QuickCache


@functools.cache
def _prepare_to_compile() -> None:
    import_module("isoseg.jit.lowering")
    log.warning("Compiling for this machine and data type; later runs start at once.")


def warm_up() -> None:
    """Load numba in the background, while the first tiles are being decoded."""

    def load() -> None:
        with _loading:
            from numba.core.registry import cpu_target

            cpu_target.target_context.codegen()

    threading.Thread(target=load).start()
