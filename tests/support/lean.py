"""Lean for the tests that need it."""

import os
import re
import shutil
import subprocess

import pytest

from exactcheck.lean.export import dependency_pruning
from exactcheck.lean.export.theorem import format_preamble, make_theorem_file
from tests.support.statements import verify_tables


def require_lean():
    """The path of `lean`. Without one the test skips, or fails if EXACTCHECK_REQUIRE_LEAN=1."""
    if program := shutil.which("lean"):
        return program
    reason = "Lean 4 is not on the PATH (conda install -c conda-forge lean4)"
    if os.environ.get("EXACTCHECK_REQUIRE_LEAN") == "1":
        pytest.fail(reason)
    pytest.skip(reason)


def export_theorem(case):
    """Return the theorem file of a `Case`, of its tables, or of the text of its file."""
    return make_theorem_file(verify_tables(case))


class CompiledPrelude:
    """Checks the statement's part of exported files against the whole prelude, which is compiled once."""

    def __init__(self, directory):
        self._directory = directory
        source = "\n\n".join(block.text for block in dependency_pruning.load_blocks()).replace(
            "local notation", "notation"
        )
        (directory / "Prelude.lean").write_text(
            f"{format_preamble('Exactcheck')}\n{source}\n", encoding="utf-8"
        )
        self.messages = self._run_lean("-o", "Prelude.olean", "Prelude.lean")

    def _run_lean(self, *arguments, source=None):
        result = subprocess.run(
            [require_lean(), "-DwarningAsError=true", *arguments],
            input=source,
            capture_output=True,
            encoding="utf-8",
            cwd=self._directory,
            env={**os.environ, "LEAN_PATH": str(self._directory)},
        )
        return result.stdout + result.stderr + (f"status {result.returncode}" if result.returncode else "")

    def compile_statement(self, text, appendix=""):
        """Return Lean's messages for the exported file `text`, which are empty if it compiles."""
        sections = "\n".join(re.findall(r"^namespace Statement$.*?^end Statement$", text, re.M | re.S))
        head = f"import Prelude\n{format_preamble('Exactcheck')}\nvariable {{K : Type}} [OrderedField K]"
        return self._run_lean("--stdin", source=f"{head}\n{sections}\n{appendix}")
