"""The client of `Exactcheck/Server.lean`: one Lean process that holds the user's elaborated file."""

import hashlib
import json
import os
import selectors
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import platformdirs

from exactcheck.errors import ExactcheckError, InputError, UndecidedError
from exactcheck.lean.frontend.rules import RULES
from exactcheck.lean.frontend.values import NATIVE_TYPES
from exactcheck.lean.toolchain import Toolchain
from exactcheck.runtime.deadline import Deadline, DeadlineExceededError

_SOURCES = Path(__file__).parent
_MODULES = ("Export", "Statement", "Server")
_MARKER = b"\nexactcheck-response "
_READ_SIZE = 1 << 20
_MAX_DIAGNOSTIC_BYTES = 2_000
#: Definitions from these packages are the library's. All others are the user's.
_LIBRARY_ROOTS = ("Init", "Std", "Lean", "Batteries", "Mathlib")


class LeanRequestError(ExactcheckError):
    """Lean rejected a request. The message is Lean's."""


class LeanProcessError(UndecidedError):
    """The Lean process ended before it answered."""


def build_server_modules(toolchain: Toolchain) -> Path:
    """Compile the server into the user's cache, once for each Lean and each version of the sources."""
    sources = [_SOURCES / "Exactcheck" / f"{name}.lean" for name in _MODULES]
    digest = hashlib.sha256(b"".join([toolchain.version.encode(), *map(Path.read_bytes, sources)]))
    directory = platformdirs.user_cache_path("exactcheck") / f"lean-{digest.hexdigest()[:16]}"
    if directory.is_dir():
        return directory
    try:
        directory.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=directory.parent) as temporary:
            (modules := Path(temporary, "build", "Exactcheck")).mkdir(parents=True)
            for source in sources:
                arguments = [
                    "--root",
                    str(_SOURCES),
                    "-o",
                    str(modules / f"{source.stem}.olean"),
                    str(source),
                ]
                if (result := toolchain.run_lean(arguments, modules.parent)).returncode:
                    raise InputError(
                        f"{toolchain.version} cannot compile exactcheck's exporter:\n"
                        + result.stdout[:_MAX_DIAGNOSTIC_BYTES]
                    )
            modules.parent.rename(directory)
    except OSError as error:
        # The rename fails if another process has just built the same directory.
        if not directory.is_dir():
            raise InputError(
                f"cannot write to {directory.parent}: {error.strerror}; set XDG_CACHE_HOME"
            ) from None
    return directory


class LeanServer:
    """A context manager that kills the process on exit. It is also killed when a request times out."""

    def __init__(self, toolchain: Toolchain) -> None:
        self._process = subprocess.Popen(
            [toolchain.program, "--run", str(_SOURCES / "Main.lean")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=toolchain.directory,
            env=toolchain.make_environment(build_server_modules(toolchain)),
            bufsize=0,
        )
        self._buffer = bytearray()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        self._process.kill()
        self._process.__exit__(None, None, None)

    def load_file(self, path: Path, text: str, lemmas: Iterable[str], deadline: Deadline) -> dict[str, Any]:
        """Elaborate `text`. The response lists those of `lemmas` that its imports provide."""
        return self.send_request(
            "load",
            deadline,
            file=str(path),
            text=text,
            primitives=[
                [name, {"types": rule.types, "carriers": rule.carriers}] for name, rule in RULES.items()
            ],
            native_types=list(NATIVE_TYPES),
            library_roots=_LIBRARY_ROOTS,
            lemmas=list(lemmas),
        )

    def send_request(self, command: str, deadline: Deadline, **arguments: Any) -> dict[str, Any]:
        """Raises `LeanRequestError`, `LeanProcessError` or `DeadlineExceededError`."""
        request = json.dumps({"command": command, **arguments}, ensure_ascii=False).encode() + b"\n"
        response: dict[str, Any] = json.loads(self._exchange(request, deadline))
        if "failure" in response:
            raise LeanRequestError(response["failure"])
        return response

    def _exchange(self, request: bytes, deadline: Deadline) -> bytes:
        stdin, stdout = self._process.stdin, self._process.stdout
        if not (stdin and stdout) or stdout.closed:
            raise LeanProcessError("the Lean process has been stopped")
        os.set_blocking(stdin.fileno(), False)
        with selectors.DefaultSelector() as selector:
            selector.register(stdin, selectors.EVENT_WRITE)
            selector.register(stdout, selectors.EVENT_READ)
            while (start := self._buffer.find(_MARKER)) < 0 or (
                end := self._buffer.find(b"\n", start + 1)
            ) < 0:
                if deadline.is_expired:
                    self.close()
                    raise DeadlineExceededError("Lean did not answer within the time limit, and was stopped")
                for key, _ in selector.select(min(deadline.seconds_left, 60)):
                    if key.fileobj is stdout:
                        self._read_output(stdout.fileno())
                        continue
                    try:
                        request = request[os.write(stdin.fileno(), request) :]
                    except BrokenPipeError:
                        request = b""
                    if not request:
                        selector.unregister(stdin)
        response = bytes(self._buffer[start + len(_MARKER) : end])
        del self._buffer[:end]
        return response

    def _read_output(self, descriptor: int) -> None:
        if chunk := os.read(descriptor, _READ_SIZE):
            self._buffer += chunk
            return
        self.close()
        output = self._buffer[-_MAX_DIAGNOSTIC_BYTES:].decode(errors="replace").strip()
        raise LeanProcessError(
            f"the Lean process ended with status {self._process.returncode}{': ' + output if output else ''}"
        )
