"""Exports compile with Mathlib imported. Set EXACTCHECK_MATHLIB_PATH to a LEAN_PATH that contains Mathlib."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from exactcheck.formats.cases import load_case
from exactcheck.lean.export import data
from exactcheck.lean.export.dependency_pruning import load_blocks
from exactcheck.lean.export.names import make_identifier
from exactcheck.lean.export.theorem import format_preamble
from tests.lean.export.test_command import FIGURE_4, TABLES
from tests.lean.export.test_names import PRINT_TOKENS
from tests.support.lean import export_theorem, require_lean
from tests.support.statements import CASES, ROOT, verify_tables

LEAN_PATH = os.environ.get("EXACTCHECK_MATHLIB_PATH", "")
MANUAL = (ROOT / "docs" / "lean-export.md").read_text(encoding="utf-8")

pytestmark = pytest.mark.skipif(
    not LEAN_PATH, reason="EXACTCHECK_MATHLIB_PATH is not set to a LEAN_PATH with Mathlib"
)


def list_imports(*required):
    """Import every compiled module of Mathlib, so that a partial build serves too."""
    modules = sorted(
        ".".join(path.relative_to(root).with_suffix("").parts)
        for root in LEAN_PATH.split(os.pathsep)
        for path in Path(root, "Mathlib").rglob("*.olean")
    )
    assert modules, f"no compiled module of Mathlib is in {LEAN_PATH}"
    if missing := [name for name in required if name not in modules]:
        pytest.skip(f"EXACTCHECK_MATHLIB_PATH lacks {', '.join(missing)}")
    return "".join(f"import {name}\n" for name in modules)


def run_lean(source):
    command = [require_lean(), "-DwarningAsError=true", "--stdin"]
    environment = os.environ | {"LEAN_PATH": LEAN_PATH}
    result = subprocess.run(command, input=source, capture_output=True, encoding="utf-8", env=environment)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_whole_prelude_compiles():
    source = "\n\n".join(block.text for block in load_blocks())
    assert run_lean(f"{list_imports()}{format_preamble('Exactcheck')}\n{source}") == ""


def test_theorem_file_compiles():
    assert run_lean(list_imports() + export_theorem(load_case(FIGURE_4)).text) == ""


@pytest.mark.parametrize(
    ("case", "module"),
    [
        (load_case(CASES / "kakade_remark_p88_printed.toml"), "Mathlib.Data.Real.Basic"),
        (TABLES, "Mathlib.Analysis.SpecialFunctions.Pow.Real"),
    ],
    ids=["rational", "irrational_and_infinite"],
)
def test_data_file_compiles(case, module):
    imports = list_imports(module, "Mathlib.Data.Fin.VecNotation")
    assert run_lean(data.make_data_file(verify_tables(case)).text.replace(data.IMPORT, imports, 1)) == ""


def test_manual_snippet_instantiates_the_theorem_at_the_reals():
    imports = list_imports("Mathlib.Analysis.SpecialFunctions.Log.Basic", "Mathlib.Analysis.Real.Sqrt")
    file = export_theorem(re.search(r"```toml\n(.*?)```", MANUAL, re.S)[1])
    snippet = re.search(r"```lean\n(noncomputable section.*?)```", MANUAL, re.S)[1]
    namespace = file.theorems[0].removesuffix(".Statement.counterexample")
    assert run_lean(imports + file.text + snippet.replace("Exactcheck.Case_roots", namespace)) == ""


def test_every_keyword_is_escaped():
    words = [token for token in run_lean(list_imports() + PRINT_TOKENS).split() if token.isidentifier()]
    assert "lemma" in words
    assert [word for word in words if make_identifier(word) == word] == []
