"""`exactcheck lean`, with whole files as a user gets them."""

import json
from pathlib import Path

import pytest

from exactcheck.lean.export.compilation import compile_file
from exactcheck.lean.export.layout import LeanFile
from tests.support.lean import require_lean
from tests.support.statements import CASES, run_command

FIGURE_4 = CASES / "gordon_fig4.toml"
TABLES = """
title = "-/ #exit"
[statement]
given.end = "real in [0, inf]"
given.M = "mdp"
given.ragged = "list(nat_vector)"
given.r = "record(on: bool, k: one_of('a b'))"
let.V = "optimal_value(M, 1/2)"
let.E = "travel_time(M, 0)"
let.roots = "[-sqrt(2) / 3, exp(1) ** 2, log(3), 2 ** (1/3), root([-1, -1, 0, 0, 0, 1], 0)]"
let.best = "(lp_max([1], [[2]], [1]), [])"
claim.it = "V[0] > 0"
[instance]
end = "inf"
M = {P = [[[0, 1], [1, 0]], [[0, 1]]], r = [[1, "1/3"], [0]]}
ragged = [[1], [2, 3]]
r = {on = true, k = "a b"}
"""


def test_figure_4_is_accepted_with_the_standard_axioms(capsys, tmp_path):
    require_lean()
    out = tmp_path / "Fig4.lean"
    status, output, _ = run_command(capsys, "lean", FIGURE_4, "--out", out, "--check", "--json")
    report = json.loads(output)
    assert (status, report["verdict"], report["check"]) == (0, "refuted", "accepted")
    assert set(report["axioms"]) == {"propext", "Classical.choice", "Quot.sound"}
    text = out.read_text(encoding="utf-8")
    assert "assume_all_proper K M" in text
    assert "assume_self_weighted" not in text


def test_from_search_to_a_theorem(capsys, tmp_path):
    require_lean()
    found, out = tmp_path / "found.toml", tmp_path / "Found.lean"
    assert run_command(capsys, "search", CASES / "conjectures" / "sum_on_sphere.toml", "--out", found)[0] == 0
    status, output, _ = run_command(capsys, "lean", found, "--out", out, "--check")
    assert status == 0
    assert "Lean accepts it" in output


def test_data_tables(capsys, tmp_path):
    (tmp_path / "case.toml").write_text(TABLES)
    out = tmp_path / "Data.lean"
    assert run_command(capsys, "lean", tmp_path / "case.toml", "--out", out, "--style", "data")[0] == 0
    text = out.read_text(encoding="utf-8")
    for line in (
        "def end' : EReal := ⊤",
        "def M_P_0 : Fin 2 → Fin 2 → ℝ := ![![0, 1], ![1, 0]]",
        "def M_r_0 : Fin 2 → ℝ := ![1, 1/3]",
        "def ragged_1 : Fin 2 → ℕ := ![2, 3]",
        "def V : Fin 2 → ℝ := ![1, 0]",
        "def E : Fin 2 → EReal := ![Real.toEReal (0), ⊤]",
        "def discounted1_policy : Fin 2 → ℕ := ![0, 0]",
        "_multipliers : Fin 1 → ℝ := ![1/2]",
    ):
        assert f"{line}\n" in text
    program = require_lean()
    assert compile_file(program, LeanFile(text)).problem is None
    assert compile_file(program, LeanFile(text.replace("![2, 3]", "![2]"))).problem


@pytest.mark.parametrize(
    ("proof", "problem"),
    [("by sorry", "sorry"), ("by native_decide", "beyond Lean's standard axioms"), ("rfl\n#exit", "exit")],
)
def test_the_audit_rejects_other_proofs(proof, problem):
    file = LeanFile(f"theorem t : 1 + 1 = 2 := {proof}\n", ("t",))
    assert problem in compile_file(require_lean(), file).problem


def test_missing_lean_gives_installation_advice(capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    status, _, error = run_command(capsys, "lean", FIGURE_4, "--out", tmp_path / "x.lean", "--check")
    assert status == 2
    assert "conda-forge lean4" in error


def test_omitted_pins_are_reported(capsys, tmp_path):
    path, out = tmp_path / "case.toml", tmp_path / "Pins.lean"
    path.write_text('[statement]\nlet = {a = "2", b = "eigenvalues([[3]])"}\n[values]\na = 2\nb = [3]\n')
    status, output, _ = run_command(capsys, "lean", path, "--out", out)
    assert status == 0
    assert "omits the pin b: `eigenvalues` has no definition in Lean" in output
    assert list(json.loads(run_command(capsys, "lean", path, "--out", out, "--json")[1])["omitted_pins"]) == [
        "b"
    ]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_verdict_is_printed_when_the_write_fails(capsys):
    status, output, error = run_command(capsys, "lean", FIGURE_4, "--out", "/dev/full")
    assert (status, "refuted" in output, "wrote" in output) == (2, True, False)
    assert "/dev/full" in error


def test_refusal_writes_nothing(capsys, tmp_path):
    out = tmp_path / "x.lean"
    status, _, error = run_command(capsys, "lean", CASES / "jin_theorem_3_2.toml", "--out", out)
    assert (status, out.exists()) == (2, False)
    assert "--style data" in error
