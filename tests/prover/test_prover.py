"""`prove` on statements whose truth is known."""

from dataclasses import replace

import pytest

from exactcheck.errors import InputError
from exactcheck.formats.cases import list_case_files, load_case
from exactcheck.prover import time_limits
from exactcheck.report.proofs import serialize_decision
from exactcheck.verifier.replay import check_certificate
from tests.support.proofs import make_case, run_prover
from tests.support.statements import CASES

KL = "p*log(p/q) + (1 - p)*log((1 - p)/(1 - q))"
BERNOULLI_PAIR = "p in (0, 1); q in (0, 1)"


def format_hellinger(p, q):
    return f"(sqrt({p}) - sqrt({q}))^2 + (sqrt(1 - ({p})) - sqrt(1 - ({q})))^2"


@pytest.mark.parametrize(
    "name",
    [
        "kakade.example_7_4_1",
        "foster.lemma_a_7",
        "foster.lemma_a_7_half",
        "foster.lemma_a_7_shift",
        "foster.hard_family",
        "kalai_vempala.exp_bound",
        CASES / "conjectures/pinsker_bernoulli.toml",
        *list_case_files(CASES / "parametric"),
    ],
    ids=lambda name: getattr(name, "stem", name),
)
def test_published_statements_are_proved(name):
    case = load_case(name)
    decision = run_prover(replace(case, instance={"A": 3}) if name == "foster.hard_family" else case)
    assert decision.verdict == "proved"
    assert not any("vacuously" in note for note in decision.notes)


TRUE_STATEMENTS = [
    ("x", "exp(x) >= 2*x + 2 - 2*log(2)"),
    ("x", "(exp(x) + exp(-x))/2 <= exp(x^2/2)"),
    ("x in [0, inf)", "(1 + x)*log(1 + x) - x >= x^2/(2 + 2*x/3)"),
    ("x in (0, inf)", "(1 + 1/x)^x < exp(1)"),
    ("x in [0, 1]; n: nat in [1, 3]", "(1 - x)^n <= exp(-n*x)"),
    ("x; y in (0, inf)", "x*y <= exp(x) + y*log(y) - y"),
    (
        "a in (0, inf); b in (0, inf); c in (0, inf); d in (0, inf)",
        "a*log(a/c) + b*log(b/d) >= (a + b)*log((a + b)/(c + d))",
    ),
    ("x in (0, inf); a in (0, inf)", "x >= a*log(x)", "x >= 2*a*log(a)"),
    ("d in (0, 1/2)", f"{format_hellinger('1/2 + d', '1/2')} < (8 - 4*sqrt(2))*d^2"),
    ("x in [0, inf); a in [0, inf); b in [0, inf)", "x <= a^2 + 2*b", "x <= a*sqrt(x) + b"),
    ("a in (0, inf); b in (0, inf); c in (0, inf)", "a/(b + c) + b/(a + c) + c/(a + b) >= 3/2"),
    ("a in (0, inf); b in (0, inf); c in (0, inf)", "a + b + c <= 3", "a^2 + b^2 + c^2 == 3"),
    ("x; y", "(x*y - 1)^2 + x^2 > 0"),
    ("x; y", "x*y <= 1", "x^4 + y^4 == 2"),
    ("x in (0, inf); y in (0, inf)", "x + y >= 2", "log(x) + log(y) == 0"),
    (BERNOULLI_PAIR, f"abs(p - q) <= sqrt(({KL})/2)"),
    ("x in [0, 1]", "policy_value(mdp([[[1], [1]]], [[x, sqrt(2)]]), [1], 1/2)[0] < 3"),
    ("x: vector(3); y: vector(3)", "(x @ y)^2 <= (x @ x)*(y @ y)"),
    ("p: distribution(3); x: vector(3) in [0, 1]", "p @ x <= max(x)"),
    ("A: psd_matrix(2); x: vector(2)", "x @ A @ x >= 0"),
    ("x in [0, 4]; b: bool", "floor(x) <= x < floor(x) + 1 + b"),
    ("x in [0, inf]", "x + 1 > 0"),
    ("x in (0, 1); y: real where y^2 < x", "abs(y) < 1"),
    ("g in [0, 1); M: mdp(2, 1)", "optimal_value(M, g) >= 0", "M.r >= 0"),
]


@pytest.mark.parametrize("parts", TRUE_STATEMENTS, ids=[parts[1] for parts in TRUE_STATEMENTS])
def test_true_statements_are_proved(parts):
    assert run_prover(make_case(*parts)).verdict == "proved"


BARELY_FALSE_STATEMENTS = [
    (BERNOULLI_PAIR, f"{KL} >= (2 + 1e-9)*(p - q)^2"),
    (BERNOULLI_PAIR, f"{format_hellinger('p', 'q')} <= (1 - 1e-9)*(p - q)^2*(1/(p + q) + 1/(2 - p - q))"),
    ("d in (0, 1/2)", f"{format_hellinger('1/2 + d', '1/2')} <= (8 - 4*sqrt(2) - 1e-9)*d^2"),
    ("d in (0, 1/4)", f"{format_hellinger('1/2 + d', '1/2 + 2*d')} <= (32 - 16*sqrt(3) - 1e-9)*d^2"),
    ("e in (0, inf); A in (0, inf)", "exp(e*A) <= 1 + 1.718281828*e*A", "e*A <= 1"),
    ("x in [0, 1]; y in [0, 1]", "(x - 0.3712345)^2 + (y - sqrt(1/2))^2 >= 1e-19"),
    ("x", "exp(x) >= 2*x + 2 - 2*log(2) + 1e-19"),
    ("x in [0, 10]", "exp(-1e18*(x - 3.14159)^2) <= 1/2"),
    ("x in (0, inf)", "log(x) <= 100"),
    ("x in [0, inf]", "x < x + 1"),
    ("x in [-1, 1]; y in (0, inf)", "x < sqrt(y)", "x*y == x"),
    ("n: nat in [1, 4]; x: vector(n) in [0, 1]", "sum(x) < 3"),
    ("s: subset(3); x in (0, 1)", "sum(s) * x < 2.999999999"),
    ("p in [0, 1]", "diameter(mdp([[[1 - p, p]], [[1, 0]]], [[0], [0]])) < inf"),
]


@pytest.mark.parametrize(
    "parts", BARELY_FALSE_STATEMENTS, ids=[parts[1] for parts in BARELY_FALSE_STATEMENTS]
)
def test_statements_that_barely_fail_are_refuted(parts):
    decision = run_prover(make_case(*parts))
    assert decision.verdict == "refuted"
    assert check_certificate(decision.get_certificate()).verdict == "refuted"


@pytest.mark.parametrize(
    ("given", "claim", "lean_verdict"),
    [
        ("x in [0, 1]", "1/(x - 1/3)^2 > 0", "refuted"),
        ("x in [0, 1]", "1/(x - 1/3)^2 >= 0", "proved"),
        ("x in [0, 2]", "(x^3 - 2)/(x^3 - 2) == 1", "refuted"),
        ("x in [0, 2]", "1/(exp(x) - 2)^2 > 0", "refuted"),
        ("x in [0, 1]; y in [0, 1]", "1/((x - 1/3)^2 + (y - 2/7)^2) > 0", "refuted"),
        ("x in [0, 1]", "0*log(x) == 0", "proved"),
        ("x in [-1e-9, 1]", "sqrt(x)^2 == x", "refuted"),
        ("x", "log(x) == log(abs(x)) and sqrt(x)^2 == max(x, 0)", "proved"),
        ("x", "inverse([[x, 1], [1, x]])[0][1] != 0", "refuted"),
        ("g in [0, 1]", "optimal_value(mdp([[[1]]], [[0]]), g) == 0", "undefined"),
    ],
)
def test_undefined_point_is_found_unless_it_has_a_junk_value(given, claim, lean_verdict):
    assert run_prover(make_case(given, claim)).verdict == "undefined"
    assert run_prover(make_case(given, claim, semantics="lean")).verdict == lean_verdict


def test_pole_without_closed_form_is_undecided():
    data = serialize_decision(run_prover(make_case("x in [0, 2]", "1/(exp(x) - 2 - x)^2 > 0")))
    assert data["verdict"] == "undecided"
    assert data["region"][0] == "0 <= x <= 2"
    assert "division by zero" in data["reason"]


@pytest.fixture
def set_strategies(monkeypatch):
    """Replace the strategies, and run the prover in this process so that it uses them."""
    monkeypatch.setattr(time_limits, "call_in_worker", lambda function, *arguments, **_: function(*arguments))
    return lambda *strategies: monkeypatch.setattr("exactcheck.prover.decision.STRATEGIES", strategies)


def test_z3_unsat_is_reported_but_proves_nothing(set_strategies):
    set_strategies()
    data = serialize_decision(run_prover(make_case("x; y", "x^2 + x*y + y^2 >= 0")))
    assert data["verdict"] == "undecided"
    assert data["region"] == ["y^2 + x*y + x^2 < 0"]
    # The claim is true everywhere, so the report must not assert that it is false.
    assert data["reason"] == (
        "No instance was found in this region, and no proof that it is empty. "
        "At such an instance, the claim 'claim' would be false. "
        "z3 finds no point in the region, which is not a proof."
    )


def test_unresolved_region_includes_bounds_on_atoms():
    claim = "game_value([[x, 0], [0, 1]]) <= 1 if exp(x) > 2 else True"
    assert serialize_decision(run_prover(make_case("x in [0, 2]", claim)))["region"] == [
        "0 <= x <= 2",
        "2 - exp(x) < 0",
    ]


def test_faulty_strategy_cannot_prove_anything(set_strategies):
    set_strategies(lambda *_, **__: {"rule": "evident"})
    data = serialize_decision(run_prover(make_case("x in [0, 1]", "(x - 0.3712345)^2 >= 1e-19")))
    assert data["verdict"] == "undecided"
    assert "the checker rejected" in data["reason"]


def test_unsatisfiable_hypotheses_are_noted():
    data = serialize_decision(run_prover(make_case("x; y", "x == 5", "x^2 + y^2 < 2*x*y")))
    assert data["verdict"] == "proved"
    assert data["notes"] == ["No instance meets the hypotheses, so the claims hold vacuously."]


def test_vacuity_note_is_limited_to_the_fixed_values():
    decision = run_prover(make_case("x; y", "x == 5", "y > 0", instance={"y": 0}))
    assert decision.notes == (
        "No instance with these fixed values meets the hypotheses, so the claims hold vacuously.",
    )


@pytest.mark.parametrize(("kind", "is_noted"), [("rational", True), ("real", False)])
def test_irrational_point_is_no_instance_of_a_rational_variable(kind, is_noted):
    decision = run_prover(make_case(f"x: {kind} in [0, 2]", "x > 1", "x^2 == 2"))
    assert decision.verdict == "proved"
    assert any("may hold vacuously" in note for note in decision.notes) == is_noted


def test_type_violation_at_an_irrational_point_is_bad_input_only_for_a_real_variable():
    def make_dependent_case(kind):
        return make_case(f"x: {kind} in [0, 2]; y: real where y != 0", "y^2 > 0", instance={"y": "x^2 - 2"})

    assert run_prover(make_dependent_case("rational"), 5).verdict == "undecided"
    with pytest.raises(InputError, match=r"at x = sqrt\(2\)"):
        run_prover(make_dependent_case("real"))


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (make_case("M: mdp", "gain(M) >= 0"), "M, of type mdp, cannot be left free"),
        (make_case("n: nat", "n >= 0"), "more than 1,000 values"),
        (make_case("x: vector(100)", "x @ x >= 0"), "more than 60 numbers are free"),
        (make_case("x in [0, 1]; y in [0, 1]", "y <= 1", instance={"y": "2*x"}), "y is 2\\*x, outside"),
        (replace(make_case("x", "x == x", let={"y": "x"}), pins={"y": 1}), "state each pin as a claim"),
    ],
)
def test_unsupported_free_variable_is_bad_input(case, message):
    with pytest.raises(InputError, match=message):
        run_prover(case)
