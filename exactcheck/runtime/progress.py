"""The callback through which a long computation reports progress."""

from collections.abc import Callable

#: Called with a description of the items, the number completed, and their total if it is known.
#: It may be called often: the receiver limits the rate of display.
type Progress = Callable[[str, int, int | None], None]
