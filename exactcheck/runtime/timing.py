"""Time a computation apart from the lazy imports that it triggers."""

import builtins
from collections.abc import Callable
from time import perf_counter
from typing import Any


def measure_without_imports[T](compute: Callable[[], T]) -> tuple[T, float]:
    """Return the result of `compute`, and its wall time in seconds outside `import`. Not thread-safe."""
    original_import, import_seconds = builtins.__import__, 0.0

    def time_import(*arguments: Any, **keywords: Any) -> Any:
        nonlocal import_seconds
        start, before = perf_counter(), import_seconds
        try:
            return original_import(*arguments, **keywords)
        finally:
            import_seconds = before + perf_counter() - start  # This replaces the time of nested imports.

    builtins.__import__, start = time_import, perf_counter()
    try:
        return compute(), perf_counter() - start - import_seconds
    finally:
        builtins.__import__ = original_import
