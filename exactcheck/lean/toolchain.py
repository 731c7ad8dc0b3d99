"""Find the user's Lean, directly or through their Lake project."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
lazy import subprocess

from exactcheck.errors import InputError

#: The axioms of Lean's library. `sorry` and `native_decide` each add another.
STANDARD_AXIOMS = ("propext", "Classical.choice", "Quot.sound")

_LAKE_FILES = ("lakefile.toml", "lakefile.lean")


def find_lean(program: str = "lean") -> str:
    if path := shutil.which(program):
        return path
    raise InputError(
        f"this needs Lean 4, and `{program}` is not on the PATH; install it with "
        "`conda install -c conda-forge lean4`, or with elan (https://lean-lang.org/install)"
    )


def _run_program(
    command: Sequence[str], directory: Path, environment: Mapping[str, str]
) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            cwd=directory,
            env=environment,
        )
    except OSError as error:
        raise InputError(f"cannot run {command[0]}: {error.strerror}") from None


@dataclass(frozen=True)
class Toolchain:
    program: str
    #: The working directory, in which elan looks for the project's version of Lean.
    directory: Path
    #: The value of `LEAN_PATH`.
    module_path: str

    @cached_property
    def version(self) -> str:
        return self.run_lean(["--version"]).stdout.strip()

    def make_environment(self, *module_directories: Path) -> dict[str, str]:
        entries = [self.module_path, *map(str, module_directories)]
        return os.environ | {"LEAN_PATH": os.pathsep.join(filter(None, entries))}

    def run_lean(
        self, arguments: Sequence[str], *module_directories: Path
    ) -> subprocess.CompletedProcess[str]:
        return _run_program(
            [self.program, *arguments], self.directory, self.make_environment(*module_directories)
        )


def list_lean_files(path: Path) -> list[Path]:
    """Return `path` if it is a Lean file, or the Lean files in it if it is a directory without TOML cases."""
    if not path.is_dir():
        return [path] if path.suffix == ".lean" else []
    files = sorted(file for file in path.iterdir() if file.name not in _LAKE_FILES)
    return [] if any(file.suffix == ".toml" for file in files) else [x for x in files if x.suffix == ".lean"]


def find_toolchain(source: Path) -> Toolchain:
    """Return the Lean of the Lake project that contains `source`, or else the one on the PATH."""
    parents = source.resolve().parents
    root = next(
        (parent for parent in parents if any((parent / name).is_file() for name in _LAKE_FILES)), None
    )
    if root is None:
        return Toolchain(find_lean(), Path.cwd(), os.environ.get("LEAN_PATH", ""))
    # Without a manifest, `lake env` would resolve and download the dependencies.
    if not (root / "lake-manifest.json").is_file():
        raise InputError(f"the Lake project {root} has no lake-manifest.json; run `lake build` there first")
    result = _run_program([find_lean("lake"), "env"], root, os.environ)
    variables = dict(line.split("=", 1) for line in result.stdout.splitlines() if "=" in line)
    if result.returncode or "LEAN_SYSROOT" not in variables:
        raise InputError(f"`lake env` failed in {root}: {result.stdout.strip()}")
    return Toolchain(str(Path(variables["LEAN_SYSROOT"], "bin", "lean")), root, variables["LEAN_PATH"])
