"""Write output files atomically."""

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from exactcheck.errors import InputError

#: Signal handlers run between chunks, so SIGTERM can remove the temporary file of a large output in time.
_CHUNK_BYTES = 1 << 22


class OutputError(InputError):
    """An output file cannot be written."""


def write_file(path: Path, content: str | bytes) -> None:
    """Replace `path` by `content`, keeping its mode and owner. On failure leave it unchanged.

    A pipe, a device, or a stream of this process such as /dev/stdout is appended to instead.
    """
    data = content.encode() if isinstance(content, str) else content
    with _convert_os_errors(path):
        if is_stream(path):
            descriptor = _find_descriptor(path)
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            with open(path if descriptor is None else os.dup(descriptor), "wb") as file:
                file.write(data)
            return
        target = path.resolve()
        with _create_replacement(target) as file:
            for start in range(0, len(data), _CHUNK_BYTES):
                file.write(data[start : start + _CHUNK_BYTES])
            file.close()
            os.replace(file.name, target)


def check_writable(path: Path) -> None:
    """Raise the `OutputError` that `write_file` would, as far as it is predictable. Change nothing."""
    with _convert_os_errors(path):
        if not is_stream(path):
            with _create_replacement(path.resolve()):
                pass
        elif (descriptor := _find_descriptor(path)) is not None:
            os.write(descriptor, b"")
        elif not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


def create_output_directory(path: Path) -> Path:
    """Create the directory `path` if necessary, check that it is writable, and return it."""
    with _convert_os_errors(path):
        path.mkdir(exist_ok=True)
        with _create_replacement(path / os.urandom(8).hex()):
            return path


def is_stream(path: Path) -> bool:
    """Return whether `write_file` appends to `path` instead of replacing it."""
    return _find_descriptor(path) is not None or (path.exists() and not (path.is_file() or path.is_dir()))


def is_same_file(first: Path, second: Path) -> bool:
    """Compare two paths through symbolic and hard links. Neither needs to exist."""
    return (
        first.samefile(second) if first.exists() and second.exists() else first.resolve() == second.resolve()
    )


def _find_descriptor(path: Path) -> int | None:
    """Return the open descriptor that `path` denotes. Reopening it would lose the offset and append mode."""
    if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
        return int(path.name)
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


@contextmanager
def _create_replacement(target: Path) -> Iterator[BinaryIO]:
    """Open a temporary file beside `target` with its permissions, and remove it unless it was renamed."""
    try:
        status = target.stat()
    except FileNotFoundError:
        status = None
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, "it is a directory; name a file")
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, f"directory {target.parent} does not exist")
    # A rename ignores the permissions of its target, and `os.access` is always true for root.
    if status and not (status.st_mode & 0o222 and os.access(target, os.W_OK)):
        raise PermissionError(errno.EACCES, "the file is read-only")
    temporary = target.with_name(f".exactcheck-{os.urandom(8).hex()}.partial")
    try:
        with temporary.open("xb") as file:
            if status:
                with suppress(OSError):  # Only root may give a file away, but a member may keep its group.
                    os.fchown(file.fileno(), -1, status.st_gid)
                    os.fchown(file.fileno(), status.st_uid, -1)
                os.fchmod(file.fileno(), stat.S_IMODE(status.st_mode))
            yield file
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def _convert_os_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}") from None
