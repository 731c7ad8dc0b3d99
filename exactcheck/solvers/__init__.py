"""Find witnesses. Untrusted: the kernel checks each one, so a bug here cannot produce a wrong verdict."""

from importlib import import_module
from typing import Any

from exactcheck.kernel.query import Query, Witness

__all__ = ["find_witness"]


def find_witness(query: Query[Any]) -> Witness:
    """Dispatch a query defined in `kernel/NAME.py` to `solve` in `solvers/NAME.py`, imported on demand."""
    topic = type(query).__module__.rpartition(".")[2]
    witness: Witness = import_module(f"{__name__}.{topic}").solve(query)
    return witness
