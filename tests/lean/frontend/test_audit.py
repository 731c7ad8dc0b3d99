"""Only a kernel-checked proof of the statement's negation, on the standard axioms, is accepted."""

import pytest

from exactcheck.lean.frontend.disproof import Target, check_disproof
from exactcheck.lean.frontend.server import LeanRequestError
from exactcheck.lean.frontend.source import LeanFile
from tests.support.lean_statements import search_theorem, write_lean_file

SOURCE = """
theorem claim (n : Nat) (h : 0 < n) : 1 < n := sorry
axiom unsound : False
theorem unproved : False := sorry
opaque hidden : Nat
def scaled (n : Nat) : Nat := if n = 0 then sorry else n
theorem uses_sorry (n : Nat) (h : 0 < n) : scaled n ≠ 1 := sorry
def double (n : Nat) : Nat := n + n
@[simp] theorem misleading (n : Nat) : double n = 7 := sorry
theorem beside_simp_lemma : ∃ n, double n = 3 := sorry
set_option debug.skipKernelTC true
"""


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    with LeanFile(write_lean_file(tmp_path_factory.mktemp("audit"), SOURCE)) as file:
        yield file


def check_text(file, text):
    target = Target("claim", (), "claim_false", "type_of% @claim", file.session.environment)
    return check_disproof(file.session, target, text)


def test_true_disproof_is_accepted(file):
    assert check_text(
        file, "theorem claim_false : ¬ type_of% @claim := fun h => absurd (h 1 (by decide)) (by decide)"
    ).is_accepted


@pytest.mark.parametrize(
    "text",
    [
        "theorem claim_false : ¬ ∀ n : Nat, 1 < n := fun h => absurd (h 0) (by decide)",
        "theorem claim_false : True := trivial",
        "theorem claim_false (h : False) : ¬ type_of% @claim := h.elim",
        "variable (h : False)\ninclude h\ntheorem claim_false : ¬ type_of% @claim := h.elim",
        "axiom claim_false : ¬ type_of% @claim",
        "theorem claim_false : ¬ type_of% @claim := by decide",
        "theorem other : ¬ type_of% @claim := fun h => absurd (h 1 (by decide)) (by decide)",
    ],
)
def test_other_declaration_is_rejected(file, text):
    with pytest.raises(LeanRequestError):
        check_text(file, text)


@pytest.mark.parametrize(
    ("proof", "unproved"),
    [
        ("unsound.elim", []),
        ("unproved.elim", ["unproved"]),
        ("sorry", []),
        ("fun h => absurd (h 1 (by decide)) (by native_decide)", []),
    ],
)
def test_extra_axiom_is_not_accepted(file, proof, unproved):
    disproof = check_text(file, f"theorem claim_false : ¬ type_of% @claim := {proof}")
    assert (disproof.is_accepted, disproof.unproved) == (False, unproved)


def test_definition_with_sorry_gives_a_candidate_that_names_it(file):
    result = search_theorem(file, "uses_sorry")
    assert result.verdict == "candidate"
    assert "scaled" in result.disproof.unproved


def test_unproved_simp_lemma_is_not_used(file):
    result = search_theorem(file, "beside_simp_lemma")
    assert result.verdict == "refuted"
    assert "sorryAx" not in result.disproof.axioms
