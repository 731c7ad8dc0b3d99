"""Check the evaluation rules against Lean: the evaluator finds each fact true, and Lean proves it."""

import os

import pytest

from exactcheck.lean.frontend.source import LeanFile
from tests.support.lean_statements import search_theorem, write_lean_file

CORE_FACTS = """
(3 - 5 : Nat) = 0 ∧ (7 / 2 : Nat) = 3 ∧ (7 / 0 : Nat) = 0 ∧ (7 % 0 : Nat) = 7 ∧ (0 ^ 0 : Nat) = 1
(-7 / 2 : Int) = -4 ∧ (7 / -2 : Int) = -3 ∧ (-7 / -2 : Int) = 4 ∧ (7 % -2 : Int) = 1 ∧ (-7 % 2 : Int) = 1
(1 / 0 : Rat) = 0 ∧ (0 : Rat)⁻¹ = 0 ∧ (2 : Rat) ^ (-2 : Int) = 1 / 4 ∧ (0 : Rat) ^ (-1 : Int) = 0
(1.25 : Rat) = 5 / 4 ∧ (2e3 : Rat) = 2000 ∧ (-7 / 2 : Rat).floor = -4 ∧ (-7 / 2 : Rat).ceil = -3
(6 / 4 : Rat).num = 3 ∧ (6 / 4 : Rat).den = 2 ∧ ((-3 : Int) : Rat) = -3 ∧ ((3 : Nat) : Int) - 5 = -2
(2 + 2 : Fin 3) = 1 ∧ (0 - 1 : Fin 3) = 2 ∧ (2 * 2 : Fin 3) = 1 ∧ (7 : Fin 3) = 1 ∧ (1 : Fin 3) < 2
Int.toNat (-3) = 0 ∧ Int.natAbs (-3) = 3 ∧ Nat.gcd 12 18 = 6 ∧ Int.gcd (-4) 6 = 2 ∧ max (-1 : Int) 2 = 2
(0 : Nat) ∣ 0 ∧ ¬ (0 : Nat) ∣ 3 ∧ (-3 : Int) ∣ 6 ∧ min 1 2 = 1 ∧ Nat.sub 1 2 = 0 ∧ Nat.div 7 2 = 3
[1, 2, 3].length = 3 ∧ 2 ∈ [1, 2] ∧ [1, 2].Nodup ∧ ¬ [1, 1].Nodup ∧ [1, 2].Perm [2, 1] ∧ List.range 2 = [0, 1]
[3, 1].foldl (· - ·) 9 = 5 ∧ [3, 1].idxOf 7 = 2 ∧ [3, 1][5]? = none
[3, 1][5]! = 0 ∧ ([] : List Nat).head? = none
(true && !false) = true ∧ (1 == 2) = false ∧ (if 1 < 2 then 3 else 4) = 3 ∧ (1, 2) ≠ (1, 3) ∧ false < true
(∀ i : Fin 3, ∃ j : Fin 3, i + j = 0) ∧ (∀ n < 3, n * n < 5) ∧ (True ↔ ¬ False) ∧ (False ∨ True)
∃ n : Nat, 100 < n ∧ n % 37 = 5
¬ ∃ a b : Int, 2 * a + 4 * b = 7
¬ ∀ a b : Int, a + 50 < b → b < 2 * a
"""

MATHLIB_FACTS = """
(1 / 0 : ℝ) = 0 ∧ |(-2 : ℝ)| = 2 ∧ (2 : ℝ) ^ (-1 : ℤ) = 1 / 2 ∧ max (1 : ℝ) 2 = 2 ∧ (0.5 : ℝ) * 2 = 1
⌊(-7 / 2 : ℝ)⌋ = -4 ∧ ⌈(7 / 2 : ℝ)⌉ = 4 ∧ ⌊(-7 / 2 : ℝ)⌋₊ = 0 ∧ ⌈(7 / 2 : ℝ)⌉₊ = 4
∑ i : Fin 3, (i : ℝ) = 3 ∧ ∏ i ∈ Finset.range 3, (i + 1 : ℝ) = 6 ∧ ∑ i ∈ Finset.Icc (1 : ℕ) 3, (i : ℝ) = 6
({1, 2} ∪ {2, 3} : Finset ℕ).card = 3 ∧ ({1, 2} \\ {2} : Finset ℕ) = {1} ∧ ({1, 2} ∩ {2} : Finset ℕ) ⊆ {2}
(Finset.univ.filter fun i : Fin 4 => i < 2).card = 2 ∧ ((Finset.range 3).image (· / 2)).card = 2
Fintype.card (Fin 2 → Bool) = 4 ∧ (Finset.range 3).powerset.card = 8 ∧ (Finset.range 3).sup id = 2
Nat.factorial 4 = 24 ∧ Nat.choose 4 2 = 6 ∧ Nat.choose 2 4 = 0
(⊤ : WithTop ℝ) + 1 = ⊤ ∧ ((2 : ℝ) : WithTop ℝ) < ⊤ ∧ (⊥ : WithBot ℝ) + 1 = ⊥
![1, 2] ⬝ᵥ ![3, (4 : ℝ)] = 11 ∧ (![1, 2] : Fin 2 → ℝ) ≤ ![1, 3] ∧ ((2 : ℝ) • ![1, (2 : ℝ)]) 1 = 4
(Matrix.of ![![1, 2], ![3, 4]] ^ 2 : Matrix (Fin 2) (Fin 2) ℝ) = Matrix.of ![![7, 10], ![15, 22]]
∑ signs : Fin 2 → Bool, (if signs 0 then 1 else 2 : ℝ) = 6
(2 : ℝ) ∈ Set.Icc 1 3 ∧ (3 : ℝ) ∉ Set.Ico 1 3 ∧ (2 : ℝ) ∈ (fun x => x + 1) '' Set.Ici 0
@LE.le ℕᵒᵈ _ (2 : ℕ) (1 : ℕ)
√16 = 4 ∧ √(-2) = 0
√2 + √3 < 16 / 5
sSup (∅ : Set ℝ) = 0
sSup (Set.Icc (1 : ℝ) 2) = 2
sInf (Set.Iic (1 : ℝ)) = 0
(⨆ i : Fin 2, (i : ℝ)) = 1
¬ BddAbove (Set.Ici (0 : ℝ))
IsLeast (Set.Ici (1 : ℝ)) 1
Monotone fun x : ℝ => 2 * x + 1
¬ Monotone fun x : ℝ => x ^ 2
∀ x y : ℝ, 2 * x * y ≤ x ^ 2 + y ^ 2
¬ ∃ c : ℝ, ∀ x : ℝ, x ≤ c
"""


def list_unproved_facts(directory, header, facts):
    """Return the facts whose negation is not refuted, with the verdicts."""
    lines = facts.strip().split("\n")
    text = header + "".join(
        f"theorem fact_{index} : ¬ ({fact}) := sorry\n" for index, fact in enumerate(lines)
    )
    with LeanFile(write_lean_file(directory, text)) as file:
        assert file.errors == []
        results = {fact: search_theorem(file, f"fact_{index}", 1) for index, fact in enumerate(lines)}
    return {
        fact: (x.verdict, x.unsupported, x.problem, x.disproof and x.disproof.open_goals)
        for fact, x in results.items()
        if x.verdict != "refuted"
    }


def test_rules_of_leans_own_library(tmp_path):
    assert list_unproved_facts(tmp_path, "", CORE_FACTS) == {}


@pytest.mark.skipif(
    "EXACTCHECK_MATHLIB_PATH" not in os.environ,
    reason="EXACTCHECK_MATHLIB_PATH does not hold a LEAN_PATH with Mathlib",
)
def test_rules_of_mathlib(tmp_path, monkeypatch):
    monkeypatch.setenv("LEAN_PATH", os.environ["EXACTCHECK_MATHLIB_PATH"])
    assert list_unproved_facts(tmp_path, "import Mathlib\n", MATHLIB_FACTS) == {}
