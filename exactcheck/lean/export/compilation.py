"""Run Lean on an exported file, and audit the axioms behind its theorems."""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from exactcheck.errors import InputError
from exactcheck.lean.export import data
from exactcheck.lean.export.layout import LeanFile
from exactcheck.lean.toolchain import STANDARD_AXIOMS

_AUDIT = re.compile(
    r"^'(\S+)' (?:depends on axioms: \[([^\]]*)\]|does not depend on any axioms)$", re.MULTILINE
)
_MAX_MESSAGE_LINES = 12
_TIE_HINT = (
    "The kernel's evaluation did not confirm the verdict. It cannot tell that two irrational numbers are "
    "equal unless both are built from square roots, exponentials and logarithms of rationals."
)


class Compilation(NamedTuple):
    #: Why the file is not accepted; None if it is.
    problem: str | None
    axioms: tuple[str, ...] = ()


def compile_file(program: str, file: LeanFile, directory: Path = Path()) -> Compilation:
    """Run `program` on `file` in `directory`, where elan looks for a project's version of Lean."""
    source = file.text if file.theorems else file.text.replace(data.IMPORT, data.MATHLIB_STUB, 1)
    source += "".join(f"#print axioms {name}\n" for name in file.theorems)
    try:
        result = subprocess.run(
            [program, "-DwarningAsError=true", "--stdin"],
            input=source,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            cwd=directory,
        )
    except OSError as error:
        raise InputError(f"cannot run {program}: {error.strerror}") from None
    if result.returncode:
        lines = result.stdout.replace("<stdin>:", "line ").splitlines()[:_MAX_MESSAGE_LINES]
        if "Tactic `decide`" in result.stdout and "[Analytic K]" in source:
            lines.append(_TIE_HINT)
        return Compilation("\n".join(lines) or f"Lean exited with status {result.returncode}")
    audited = {name: listed.replace(",", " ").split() for name, listed in _AUDIT.findall(result.stdout)}
    axioms = tuple(dict.fromkeys(axiom for listed in audited.values() for axiom in listed))
    if missing := [name for name in file.theorems if name not in audited]:
        return Compilation(f"Lean did not report the axioms of {missing[0]}", axioms)
    if extra := [axiom for axiom in axioms if axiom not in STANDARD_AXIOMS]:
        return Compilation(f"the proof depends on {', '.join(extra)}, beyond Lean's standard axioms", axioms)
    return Compilation(None, axioms)
