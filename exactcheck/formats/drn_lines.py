"""Split the body of a DRN file into lines with array operations.

Most lines begin with a state number (`state 17 goal`, `17 : 1/2`). That number is read and overwritten
with zeros. The result, the line's *template*, is parsed only once: a million lines have a few dozen.
"""

import gzip
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any
lazy import tarfile

import numpy as np
from numpy.typing import NDArray

from exactcheck.errors import InputError
from exactcheck.models.arrays import Indices

#: A state number with more digits is left in its template, where it is a syntax error.
MAX_DIGITS = 18
MAX_INDENT = 64
MAX_LINE_BYTES = 4 << 20
#: Storm's files compress by a factor of 5 to 15, and a repeated line by 170 or more.
MAX_EXPANSION = 150
_UNCHECKED_BYTES = 8 << 20
#: Small enough for the arrays of one block to stay in the processor's cache.
_BLOCK_BYTES = 1 << 18

_NEWLINE, _TAB, _SPACE, _ZERO, _STATE = b"\n\t 0s"


def read_blocks(path: Path) -> Iterator[bytes]:
    """The text of `path`, decompressed if it ends in .gz, in blocks that each end in a newline."""
    try:
        with path.open("rb") as raw:
            is_compressed = path.suffix.lower() == ".gz"
            for stream in _open_compressed(raw, path) if is_compressed else [raw]:
                while block := stream.read(_BLOCK_BYTES):
                    rest = stream.readline(MAX_LINE_BYTES)
                    if len(rest) == MAX_LINE_BYTES:
                        raise InputError(f"{path}: a line is longer than {MAX_LINE_BYTES >> 20} MiB")
                    if is_compressed and stream.tell() > _UNCHECKED_BYTES + MAX_EXPANSION * raw.tell():
                        problem = f"expands to more than {MAX_EXPANSION} times its size"
                        raise InputError(f"{path} {problem}; if it is a model, decompress it first")
                    block += rest
                    yield block if block.endswith(b"\n") else block + b"\n"
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is not a complete gzip file: {error}") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except tarfile.TarError as error:
        raise InputError(f"{path} is not a complete tar archive: {error}") from None


def _open_compressed(raw: IO[bytes], path: Path) -> Iterator[Any]:
    """Yield the stream of the text: the gzip content or, in Storm's form, the one file of a tar inside it."""
    content = gzip.GzipFile(fileobj=raw)
    is_tar = content.read(512)[257:263] in (b"ustar\0", b"ustar ")
    content.seek(0)
    if not is_tar:
        yield content
        return
    with tarfile.TarFile(fileobj=content) as archive:
        member = archive.next()
        if member is not None and member.isfile():
            yield archive.extractfile(member)
        if member is None or not member.isfile() or archive.next() is not None:
            raise InputError(f"{path}: the tar archive must hold exactly one DRN file")
    # gzip verifies its checksum only at the end of the stream, after the archive's padding.
    if len(content.read(_UNCHECKED_BYTES)) == _UNCHECKED_BYTES:
        raise InputError(f"{path}: there is data after the tar archive")


def split_lines(block: bytes, get_template_id: Callable[[bytes], int]) -> tuple[Indices, NDArray[np.int32]]:
    """For each line of `block`, its leading state number (0 if it has none) and the id of its template."""
    text = np.frombuffer(block, dtype=np.uint8).copy()
    ends = np.flatnonzero(text == _NEWLINE)
    cursor = np.concatenate(([0], ends[:-1] + 1))
    _skip_whitespace(text, cursor)
    state_lines = np.flatnonzero(text[cursor] == _STATE)
    after_keyword = np.minimum(cursor[state_lines] + len("state"), ends[state_lines])
    _skip_whitespace(text, after_keyword)
    cursor[state_lines] = after_keyword

    numbers = np.zeros(len(ends), dtype=np.int64)
    lines = np.arange(len(ends))
    for _ in range(MAX_DIGITS):
        digits = text[cursor] - np.uint8(_ZERO)
        is_digit = digits < 10
        if not is_digit.all():
            lines, cursor, digits = lines[is_digit], cursor[is_digit], digits[is_digit]
            if not len(lines):
                break
        numbers[lines] = numbers[lines] * 10 + digits
        text[cursor] = _ZERO
        cursor += 1
    templates = text.tobytes().split(b"\n")
    return numbers, np.fromiter(map(get_template_id, templates), dtype=np.int32, count=len(ends))


def _skip_whitespace(text: NDArray[np.uint8], cursor: Indices) -> None:
    for _ in range(MAX_INDENT):
        characters = text[cursor]
        is_space = (characters == _TAB) | (characters == _SPACE)
        if not is_space.any():
            break
        cursor += is_space
