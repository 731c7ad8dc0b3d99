"""Statements that are false, undefined or ill-formed at few points, where a proof could miss it."""

from dataclasses import replace

import pytest

from exactcheck.errors import CertificateError, InputError
from exactcheck.formats.cases import load_case
from exactcheck.language.statement import build_statement
from exactcheck.report.proofs import serialize_decision
from exactcheck.verifier.replay import check_certificate
from tests.support.proofs import make_case, run_prover


@pytest.mark.parametrize(
    ("name", "instance", "table", "entry", "old", "new"),
    [
        ("kakade.example_7_4_1", {}, "let", "bound", "2 * gamma", "1.999999999 * gamma"),
        # The sharp constant is 8 - 4 sqrt(2) = 2.3431457505...
        ("foster.hard_family", {"A": 3}, "claim", "information", "3 * Delta", "2.343145750 * Delta"),
    ],
)
def test_constant_just_past_its_sharp_value_is_refuted(name, instance, table, entry, old, new):
    case = load_case(name)
    source = case.statement.source
    entries = getattr(source, table)
    assert old in entries[entry]
    source = replace(source, **{table: {**entries, entry: entries[entry].replace(old, new)}})
    statement = build_statement(source, case.statement.declarations.vocabulary)
    decision = run_prover(replace(case, statement=statement, instance=instance))
    assert decision.verdict == "refuted"
    assert check_certificate(decision.get_certificate()).verdict == "refuted"


@pytest.mark.parametrize(
    ("given", "claim", "verdict"),
    [
        ("x: rational in [0, 1]", "x^2 <= x", "proved"),
        ("x: rational_vector(2) in [0, 1]", "sum(x) <= 2", "proved"),
        ("g: rational in [0, 1)", "optimal_value(mdp([[[1]]], [[1]]), g)[0] >= 1", "proved"),
        ("x: rational in [0, 2]", "x^2 != 9/4", "refuted"),
        ("x: rational in [0, 2]", "x^2 != 2", "undecided"),
    ],
)
def test_rational_variable_may_be_free(given, claim, verdict):
    assert run_prover(make_case(given, claim), 2).verdict == verdict


#: True at each rational x in [0, 1], but it accepts no symbolic number.
OPAQUE = "sum_law(1, [1], [x])[0][0] >= 0"


@pytest.mark.parametrize(
    "formulas",
    [
        ({"proved_by": "x >= 0", "refuted_by": OPAQUE},),
        ("False", {"proved_by": OPAQUE, "refuted_by": "x >= 0"}),
    ],
)
def test_formula_with_two_true_sides_is_not_proved(formulas):
    assert run_prover(make_case("x in [0, 1]", *formulas), 2).verdict == "undefined"


def test_formula_with_one_true_side_is_proved():
    claim = {"proved_by": "x >= 0", "refuted_by": "1/x < 0"}
    assert run_prover(make_case("x in [0, 1]", claim)).verdict == "proved"


def test_fixed_value_outside_its_type_is_rejected():
    given = "n: nat in [1, 5]; x in (0, n)"
    with pytest.raises(InputError, match="n is 0, outside"):
        run_prover(make_case(given, "False", instance={"n": 0}))
    certificate = run_prover(make_case("n: nat; x in (0, n)", "False", instance={"n": 0})).get_certificate()
    certificate["statement"]["given"]["n"] = "nat in [1, 5]"
    with pytest.raises(CertificateError, match="n is 0, outside"):
        check_certificate(certificate)


def test_proof_needs_a_claim():
    certificate = run_prover(make_case("x", "x == x")).get_certificate()
    del certificate["statement"]["claim"]
    with pytest.raises(CertificateError, match="nothing to prove"):
        check_certificate(certificate)


def test_size_that_is_not_in_the_certificate_is_free():
    decision = run_prover(
        make_case("n: int in [-2, 2]; v: vector(abs(n)); x", "n > 0", instance={"v": [1, 2]})
    )
    assert (decision.verdict, serialize_decision(decision)["free"]) == ("proved", ["x"])
    certificate = decision.get_certificate()
    del certificate["instance"]["n"]
    with pytest.raises(CertificateError):
        check_certificate(certificate)


def test_size_that_depends_on_a_free_variable_takes_all_its_values():
    given = "m: nat in [0, 1]; n: int in [-3, 3] where abs(n) + m == 2; v: vector(abs(n) + m)"
    assert run_prover(make_case(given, "n > 0", instance={"v": [1, 2]})).verdict == "refuted"


def test_sizes_of_a_parametric_model_are_not_reported_as_free():
    model = {"P": [[["1 - p", "p"]], [[0, 1]]], "r": [[0], [0]]}
    decision = run_prover(
        make_case("p in [0, 1]; S: nat; A: nat; M: mdp(S, A)", "S == 2*A", instance={"M": model})
    )
    data = serialize_decision(decision)
    assert (data["verdict"], data["free"], data["fixed"]["S"], data["fixed"]["A"]) == (
        "proved",
        ["p"],
        "2",
        "1",
    )


def test_proof_notes_where_lean_would_truncate():
    data = serialize_decision(
        run_prover(make_case("n: nat in [0, 3]; x", "n - 1 + x < n + x", semantics="lean"))
    )
    assert data["verdict"] == "proved"
    assert ["truncate" in note for note in data["notes"]] == [True]


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("len(distinct([x, 1/2])) == 2", "refuted"),
        ("rank([[x, 1], [1, 2]]) == 2", "refuted"),
        ("eigenvalues([[x, 0], [0, 1/2]])[0] == x", "refuted"),
        ("x^(x - 1) > 0", "undefined"),
        ("period([[x, 1 - x], [1, 0]]) == 1", "refuted"),
        ("optimal_policy(mdp([[[1], [1]]], [[0, x]]), 1/2) == [1]", "refuted"),
        ("policy_bias(mdp([[[1 - x, x]], [[0, 1]]], [[1], [0]]), [0, 0])[0] >= 1", "refuted"),
        (
            'total_reward(mdp([[[1, 0], [0, 1]], [[0, 1]]], [[x - 1e-9, 1], [0]]), [1], "min")[0] <= 1',
            "undefined",
        ),
    ],
)
def test_structural_change_inside_the_range_is_found(claim, verdict):
    assert run_prover(make_case("x in [0, 1]", claim)).verdict == verdict
