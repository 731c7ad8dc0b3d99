"""The whole pipeline on Lean's own library."""

import re
from pathlib import Path

import pytest

from exactcheck.errors import InputError
from exactcheck.lean.frontend.source import LeanFile
from exactcheck.lean.toolchain import STANDARD_AXIOMS
from tests.support.lean_statements import compile_text, search_theorem, write_lean_file

SOURCE = Path(__file__).with_name("Statements.lean").read_text(encoding="utf-8")
THEOREMS = re.findall(r"theorem («.*?»|\w+).* := sorry$", SOURCE, re.MULTILINE)
TRUE_THEOREMS = [name for name in THEOREMS if name.startswith("valid")]
FALSE_THEOREMS = [
    name for name in THEOREMS if name not in (*TRUE_THEOREMS, "opaque_constant", "misleading_samples")
]


def test_default_selection_is_the_theorems_with_sorry(statements):
    assert [x.name.removeprefix("Shapes.") for x in statements.select_declarations([])] == THEOREMS


def test_every_false_statement_gets_a_disproof_that_compiles_alone(statements):
    results = [
        search_theorem(statements, name, 3000) for name in (*FALSE_THEOREMS, "conjecture", "assumed_claim")
    ]
    assert {x.theorem: (x.verdict, x.problem) for x in results if x.verdict != "refuted"} == {}
    assert all(x.output_text.startswith(SOURCE) and x.output_text.endswith(x.disproof.text) for x in results)
    text = results[0].output_text + "".join(x.disproof.text for x in results[1:])
    output = compile_text(text + "".join(f"#print axioms {x.disproof.name}\n" for x in results))
    audits = re.findall(r"depends on axioms: \[([^]]*)\]|does not depend on any axioms", output)
    assert len(audits) == len(results)
    assert set(re.findall(r"[\w.]+", " ".join(audits))) <= set(STANDARD_AXIOMS)


@pytest.mark.parametrize("name", [*TRUE_THEOREMS, "proved_claim"])
def test_true_statement_is_not_refuted(statements, name):
    result = search_theorem(statements, name, 100)
    assert (result.verdict, result.instance, result.output_text) == ("not_refuted", None, None)
    assert result.statistics.valid > 0


def test_counterexample_is_minimal_and_explained(statements):
    result = search_theorem(statements, "truncated_subtraction")
    assert result.instance == {"a": "0", "b": "1"}
    assert result.reasons == ["1 = 0 is false"]
    assert result.junk_values == ["0 - 1 = 0 in ℕ"]


def test_shadowed_and_escaped_names_are_distinct(statements):
    assert list(search_theorem(statements, "«odd name»").instance) == ["«a b»", "x", "x✝", "γ"]


def test_constant_without_a_definition_is_named(statements):
    result = search_theorem(statements, "opaque_constant", 20)
    assert (result.verdict, result.unsupported) == ("undecided", ["secret"])


def test_heuristic_counterexample_without_a_proof_is_not_reported(statements):
    result = search_theorem(statements, "misleading_samples", 20)
    assert (result.verdict, result.instance, result.output_text) == ("undecided", None, None)


def test_fixed_binders_are_kept(statements):
    result = search_theorem(statements, "truncated_subtraction", fixed={"a": "10 + 1"})
    assert (result.verdict, result.instance) == ("refuted", {"a": "10 + 1", "b": "12"})
    assert search_theorem(statements, "rational_square", fixed={"x": "1 / 3"}).verdict == "refuted"
    assert search_theorem(statements, "rational_square", fixed={"x": "3"}).verdict == "not_refuted"


def test_dropped_hypothesis_is_absent_from_the_disproof(statements):
    result = search_theorem(statements, "valid_subtraction", drop=("h",))
    assert result.verdict == "refuted"
    assert "¬ (∀ (a b : Nat), a - b + b = a)" in result.disproof.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fixed": {"c": "1"}}, "has no binder 'c'"),
        ({"fixed": {"a": '"text"'}}, "--fix a: .*String"),
        ({"fixed": {"b": "a"}}, "depends on a variable"),
        ({"fixed": {"a": "sorry"}}, "--fix a: .*sorry"),
        ({"drop": ("g",)}, r"no hypothesis g; the hypotheses are \[h\]"),
    ],
)
def test_bad_option_is_an_input_error(statements, options, message):
    with pytest.raises(InputError, match=f"(?s){message}"):
        search_theorem(statements, "valid_subtraction", **options)


def test_contradictory_hypotheses_are_vacuous_only_with_a_proof(tmp_path):
    text = """
theorem contradictory (n : Int) (low : 3 < n) (high : n < 2) : n = 0 := sorry
theorem rare (n : Nat) (h : n * n % 1000003 = 999998) : 0 < n := sorry
#exit
"""
    with LeanFile(write_lean_file(tmp_path, text)) as file:
        result = search_theorem(file, "contradictory", 50)
        assert search_theorem(file, "rare", 50).verdict == "undecided"
    assert result.verdict == "vacuous"
    assert "sorryAx" not in (
        output := compile_text(result.output_text + "#print axioms contradictory_vacuous")
    )
    assert "'contradictory_vacuous'" in output


def test_unknown_theorem_gets_a_suggestion(statements):
    with pytest.raises(InputError, match="did you mean 'involution'"):
        statements.select_declarations(["involutoin"])
