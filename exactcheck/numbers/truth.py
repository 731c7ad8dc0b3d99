"""Three-valued truth."""

from enum import Enum
from typing import Final

from exactcheck.errors import UndecidedError


class Unknown(Enum):
    """The result of an undecided comparison. `bool()` raises, so it is never mistaken for false."""

    UNKNOWN = "unknown"

    def __bool__(self) -> bool:
        raise UndecidedError("two numbers could be neither separated nor proved equal")

    def __repr__(self) -> str:
        return "UNKNOWN"


UNKNOWN: Final = Unknown.UNKNOWN
type Truth = bool | Unknown
