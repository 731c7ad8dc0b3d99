"""Exported theorems compile, say what the statement says, and cannot be proved from wrong data."""

import re
from pathlib import Path

import pytest

from exactcheck.formats.cases import load_case, read_case
from exactcheck.language.functions import Function, FunctionRegistry
from exactcheck.lean.export.dependency_pruning import load_blocks
from exactcheck.lean.export.kinds import ExportError
from exactcheck.lean.export.primitives import CERTIFIED_NAMES
from tests.support.lean import export_theorem
from tests.support.statements import CASES

REJECTED = "decide"
TWO_STATES = {"P": [[["1/2", "1/2"], [1, 0]], [[1, 0]]], "r": [[1, 0], [3]]}


def make_tables(claim, given=None, instance=None, **tables):
    statement = {"given": given or {}, "claim": claim if isinstance(claim, dict) else {"it": claim}, **tables}
    return {"statement": statement, "instance": instance or {}}


def get_statement_part(text):
    return " ".join(text[text.index("## 2.") : text.index("## 3.")].split())


def test_prelude_compiles(prelude):
    assert prelude.messages == ""


def test_prelude_uses_no_lemma_set_that_an_import_can_extend():
    source = "\n".join(block.text for block in load_blocks())
    assert re.findall(r"\b(?:simp|simpa|simp_all|dsimp|grind)\b(?! only).*", source) == []


@pytest.mark.parametrize(
    "name",
    [
        "agrawal_jia_lemma_5_6",
        "agrawal_jia_lemma_5_6_printed",
        "cheung_gap_proposition_1_printed",
        "cheung_round_lemma_2_printed",
        "kakade_remark_p88_printed",
        "jin_lemma_c_2_printed",
    ],
)
def test_published_cases(prelude, name):
    assert prelude.compile_statement(export_theorem(load_case(CASES / f"{name}.toml")).text) == ""


def test_theorem_matches_an_independent_formalization(prelude):
    """It also applies to a field that exists, so the axioms of `OrderedField` can be met."""
    given = {"n": "nat", "x": "real in (0, 1]", "v": "vector(n) where sum(v) > 0"}
    tables = {"assume": {"small": "n - 2 < 0"}, "constants": {"c": 3}}
    file = export_theorem(make_tables("v[0] >= c * x", given, {"n": 1, "x": "1/2", "v": [1]}, **tables))
    reference = """
example : ¬ ∀ (n : Int) (x : K) (v : List K), 0 ≤ n → 0 < x ∧ x ≤ 1 → (v.length : Int) = n →
    v.foldr (· + ·) 0 > 0 → n - 2 < 0 → entry v 0 ≥ 3 * x := Statement.refuted K
instance : OrderedField Rat where
  archimedean x := ⟨x.ceil.toNat, Rat.le_trans Rat.le_ceil (Rat.intCast_le_intCast.2 (Int.self_le_toNat _))⟩
example := Statement.refuted Rat
"""
    assert prelude.compile_statement(file.text, reference) == ""


def test_every_kind_of_corrupt_witness_is_rejected(prelude):
    proper_model = "ssp([[[1/2]]], [[1]])"
    claims = {
        "discountedValue": "optimal_value(M, 1/2)[0] > 0",
        "hittingTime": "travel_time(M, 1)[0] > 0",
        "averageReward": "gain(M) > 0",
        "cesaroBias": "policy_bias(M, [0, 0])[0] < 9",
        "stationaryLaw": "stationary([[1/2, 1/2], [1, 0]])[0] > 0",
        "matrixInverse": "inverse([[2]])[0][0] > 0",
        "NonnegativeForm": "is_psd([[2]])",
        "gameValue": "game_value([[1, 0], [0, 1]]) > 0",
        "AllProper": f"all_proper({proper_model})",
        "IterationConverges": f"value_iteration_converges({proper_model})",
        "AlternationConverges": f"fit_after_backup_converges({proper_model}, F)",
    }
    assert claims.keys() == set(CERTIFIED_NAMES)
    instance = {"M": TWO_STATES, "F": {"k": [0], "b": [0], "B": [[1]]}}
    text = export_theorem(make_tables(claims, {"M": "mdp", "F": "averager"}, instance)).text
    assert prelude.compile_statement(text) == ""
    corrupt = re.sub(r"(_witnesses : Witnesses.*?\],\s+\[\[)", r"\1-7 + ", text, flags=re.S)
    each_fails = "\n".join(f"example : Statement.claim_{x}_eval = none := by decide +kernel" for x in claims)
    messages = prelude.compile_statement(corrupt, each_fails)
    assert REJECTED in messages
    assert messages.count("error") == 1  # That of the theorem.


def replace_instance(text, other, name):
    """`text`, with everything that it says of one variable's value taken from `other`."""
    for pattern in (rf"^def {name}_value .*?\n\n", rf"^def {name}_value_eval .*?\n\n"):
        replacement = re.search(pattern, other, re.M | re.S)[0]
        text = re.sub(pattern, lambda _, replacement=replacement: replacement, text, flags=re.M | re.S)
    return text


@pytest.mark.parametrize(
    ("given", "claim", "value", "corrupt"),
    [
        ("real in [0, 1]", "x > 1/2", 0, 1),  # The claim is true there.
        ("real in [0, 1]", "x > 1/2", 0, -1),  # It is outside the type.
        ("real", "1 / x > 1/2", 3, 0),  # Lean's 1 / 0 = 0 would refute it.
        ("real", "sqrt(x) > 2", 2, -1),
        ("vector", "x[1] > 0", [1, 0], [1]),  # So would padding.
    ],
)
def test_corrupt_data_is_rejected(prelude, given, claim, value, corrupt):
    """The value, its evaluator and their lemma are changed together, so only the mathematics can object."""
    text = export_theorem(make_tables(claim, {"x": given}, {"x": value})).text
    other = export_theorem(make_tables("False", {"x": given.split()[0]}, {"x": corrupt})).text
    if "Analytic K]" in get_statement_part(text):
        other = other.replace("[OrderedField K]", "[OrderedField K] [Analytic K]")
    messages = prelude.compile_statement(replace_instance(text, other, "x"))
    assert REJECTED in messages
    assert messages.count("error") == 1


def test_data_that_differs_from_its_evaluator_is_rejected(prelude):
    text = export_theorem(make_tables("x > 1/2", {"x": "real"}, {"x": 0})).text
    assert "error" in prelude.compile_statement(text.replace(": K := 0\n", ": K := 1\n"))


def test_irrational_ties_and_junk_values(prelude):
    claims = [
        "sqrt(8) == 2 * sqrt(2) and x * x == 1/2 and 1 / (1 + sqrt(2)) == sqrt(2) - 1",
        "log(6) == log(2) + log(3) and floor(log(8) / log(2)) == 3 and [5, 6, 7][log(4) / log(2)] == 7",
        "exp(-log(1/5)) == 5 and log(exp(2)) == 2 and max(sqrt(2), 2 * x) <= sqrt(2)",
        "exp(100) > 10**43 and 0 < exp(-100) < 1e-43 and -70 < log(1e-30) < -69",
        "0.6931471805599453094172321 < log(2) < 0.6931471805599453094172322",
        "1 / (x * x - 1/2) == 0 and sqrt(x * x - 1/2) == 0 and sqrt(-1) == 0 and log(0) == 0 and log(-4) > 1",
        "inverse([[1, 2], [2, 4]]) == 0 and 0 ** -1 == 0 and 7 // 0 == 0 and 7 % 0 == 7",
    ]
    named = {f"c{index}": claim for index, claim in enumerate(claims)}
    assert (
        prelude.compile_statement(
            export_theorem(make_tables(named, {"x": "real"}, {"x": "sqrt(2)/2"}, semantics="lean")).text
        )
        == ""
    )


def test_junk_values_euclidean_division_and_intervals(prelude):
    claims = [
        "log(-2) == log(2) and log(-6) == log(2) + log(-3) and log(-1/2) == -log(2) and log(-exp(2)) == 2",
        "log(-1) == 0 and exp(log(-3)) == 3 and log(sqrt(2) * sqrt(2) - 2) == 0 and log(log(1)) == 0",
        "sqrt(1 - sqrt(2)) + sqrt(8) == 2 * sqrt(2) and sqrt(2) / 0 == 0 and sqrt(2) % 0 == sqrt(2)",
        "x / 0 == 0 and x // 0 == 0 and x % 0 == x and [x, 1] / 0 == 0 and 1 / (log(-2) - log(2)) == 0",
        "inf / 0 == 0 and inf // 0 == 0 and inf % 0 == inf and inverse([[0]]) == 0",
        "0 ** -2 == 0 and 0 ** (-1/2) == 0 and 0 ** -sqrt(2) == 0 and 0 ** -inf == 0 and 0 ** (x - x) == 1",
        "[7 // n, -7 // n, 7 % n, -7 % n, 7 // (n + 2), 7 % (n + 2)] == [-3, 4, 1, 1, 0, 7]",
        "x in [0, 1] and x in (0, 1/2] and x not in (0, 1/2) and x not in {0, 1} and [x, 1] in [0, inf)",
    ]
    named = {f"c{index}": claim for index, claim in enumerate(claims)}
    definitions = {"let": {"q": "7 // n", "r": "7 % n", "inside": "x in (0, 1]"}, "semantics": "lean"}
    tables = make_tables(named, {"x": "real", "n": "int"}, {"x": "1/2", "n": -2}, **definitions)
    text = export_theorem(tables | {"values": {"q": -3, "r": 1, "inside": True}}).text
    reference = """
example [Analytic K] : ∀ n ∈ [-3, -2, -1, 0, 1, 2, 3], Statement.q K n = 7 / n ∧ Statement.r K n = 7 % n := by
  simp +decide [Statement.q, Statement.r, Statement.abs, Statement.sign, maximum, reduce, larger]
example [Analytic K] (x : K) : Statement.inside K x = (0 < x ∧ x ≤ 1) := rfl
"""
    assert prelude.compile_statement(text, reference) == ""


PINNED_LETS = {
    "V": "optimal_value(M, 1/2)",
    "bound": "sqrt(7)",
    "mixed": "[(1, 'a', [sqrt(2), inf])]",
    "summary": "{empty: [1][1:], ok: x > 0, spare: 0}",
    "closed": "[sqrt(8), log(6) / exp(1)]",
    "extended": "[sqrt(2), inf]",
    "nested": "log(1 + sqrt(2))",
    "spectrum": "singular_values([[2]])",
    "ratio": "1 / (x - x)",
    "wrong": "x + 1",
}
PINS = {
    "x": "1/2",
    "M": {"r": [[1, 0], [3]]},
    "V": ["14/5", "22/5"],
    "bound": {"lo": "2.6", "hi": "2.7"},
    "mixed": [[1, "a", [{"lo": 1, "hi": 2}, "inf"]]],
    "summary": {"empty": [], "ok": True},
    "closed": ["2 * sqrt(2)", "log(6) / exp(1)"],
    "extended": ["sqrt(2)", "inf"],
    "nested": "log(1 + sqrt(2))",
    "spectrum": [2],
    "ratio": "undefined",
    "wrong": 7,
}


@pytest.mark.parametrize(("claim", "theorem"), [("x > 0", "satisfied"), ("x > 1", "counterexample")])
def test_pins_are_stated_or_reported_as_omitted(prelude, claim, theorem):
    tables = make_tables(claim, {"x": "real", "M": "mdp"}, {"x": "1/2", "M": TWO_STATES}, let=PINNED_LETS)
    file = export_theorem(tables | {"values": PINS})
    assert list(file.omitted_pins) == ["extended", "nested", "spectrum", "ratio", "wrong"]
    header = " ".join(file.text[: file.text.index("-/")].split())
    assert all(f"omits the pin {name}: {reason}" in header for name, reason in file.omitted_pins.items())
    statement = re.search(rf"^theorem {theorem} .*?:=", file.text, re.M | re.S)[0]
    assert re.findall(r"pin_(\w+)", statement) == ["x", "M", "V", "bound", "mixed", "summary", "closed"]
    reference = """
example [Analytic K] : Statement.pin_bound K = (13 / 5 ≤ sqrt (7 : K) ∧ sqrt (7 : K) ≤ 27 / 10) := rfl
"""
    assert prelude.compile_statement(file.text, reference) == ""


def test_each_kind_of_divergence_of_value_iteration(prelude):
    swap, loop = "[[[0, 1]], [[1, 0]]]", "[[[1, 0], [0, 0]], [[1, 0]]]"
    models = [f"ssp({swap}, [[1], [0]])", f"ssp({loop}, [[-1, -50], [0]])", f"ssp({swap}, [[1], [-1]])"]
    tests = [
        "value_iteration_converges({})",
        "fit_after_backup_converges({}, F)",
        "backup_after_fit_converges({}, F)",
    ]
    claim = " and ".join(f"not {test.format(model)}" for model in models for test in tests)
    identity = {"k": [0, 0], "b": [0, 0], "B": [[1, 0], [0, 1]]}
    assert (
        prelude.compile_statement(export_theorem(make_tables(claim, {"F": "averager"}, {"F": identity})).text)
        == ""
    )


def test_recursion_records_and_reserved_names(prelude):
    names = ["end", "fun", "K", "sum", "λ", "Π", "δ", "x_eval", "_", "by_elab", "Type", "some", "中"]
    tables = {
        "title": "-/ #exit /- \n theorem",
        "define": {"theorem(at)": "[1] if at == 0 else [y / 2 for y in theorem(at - 1)]", "max(x)": "x"},
        "let": {"x": "{end: K, mk: (1, inf)}", "refuted": "max(x.end) # -/ sorry"},
        "assume": {"a -/ b": "all(K == K for K in [fun, 2]) and '\\ -/' != \"'\""},
    }
    claim = f"theorem(3)[0] + refuted + x.mk[0] > {' + '.join(names)}"
    file = export_theorem(make_tables(claim, dict.fromkeys(names, "real"), dict.fromkeys(names, 1), **tables))
    assert prelude.compile_statement(file.text) == ""
    assert file.text.index("-/") > file.text.index("Lean checks the rest")


def test_file_includes_only_what_it_uses():
    text = export_theorem(make_tables("x * x > 0", {"x": "real"}, {"x": 0})).text
    assert "def mul_eval" in text
    assert not re.search("Analytic|Ext|TendsTo|Pointwise|import|sorry|native_decide", text)


def test_false_claim_that_exports_is_preferred():
    claims = {"spectral": "singular_values([[1]])[0] > 2", "plain": "1 > 2"}
    assert "claim_plain" in export_theorem(make_tables(claims)).text


@pytest.mark.parametrize(
    ("tables", "reason"),
    [
        (make_tables("singular_values([[1]])[0] > 2"), "`singular_values` has no definition in Lean"),
        (make_tables("1 > 2", assume={"never": "False"}), "the verdict is vacuous"),
        (make_tables("1 / 0 > 2"), "the verdict is undefined"),
        (
            make_tables({"some": {"proved_by": "False", "refuted_by": "True", "text": "an h"}}),
            "exists in an infinite set",
        ),
        (
            make_tables("f(2) > 5", define={"f(n)": "1 if n <= 0 else g(n - 1)", "g(n)": "f(n - 1)"}),
            "call each other",
        ),
        (make_tables("exp(-inf) > 0"), "finite numbers only, got -inf"),
        (make_tables("inf ** 2 < 0"), "finite numbers only, got inf"),
        (make_tables("det([[sqrt(2)]]) > 2"), "only a rational number"),
        (
            make_tables("value_iteration_converges(ssp([[[1]]], [[0]]))"),
            "only when every policy is proper",
        ),
        (make_tables("False", {"x": "vector"}, {"x": "range(30000)"}), "30,000 numbers"),
        (make_tables("sum(range(10**5)) < 0"), "above the limit of 20,000"),
    ],
)
def test_refusals_name_the_reason_and_the_other_style(tables, reason):
    with pytest.raises(ExportError, match=f"{re.escape(reason)}.*--style data"):
        export_theorem(tables)


@pytest.mark.parametrize("name", ["sqrt", "sign"])
def test_user_function_is_not_mistaken_for_a_builtin(name):
    vocabulary = FunctionRegistry(overrides=[Function(f"{name}(x: real) -> real", lambda x: x)])
    with pytest.raises(ExportError, match=f"`{name}` has no definition"):
        export_theorem(read_case(make_tables(f"{name}(4) == 4"), "case", Path(), vocabulary))
