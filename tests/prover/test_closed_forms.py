"""Closed forms of parametric models, against the ordinary solvers at fixed values."""

import random
from dataclasses import replace

import pytest

from exactcheck.errors import InputError, UndecidedError, UndefinedError
from exactcheck.formats.cases import load_case
from exactcheck.language.context import Context
from exactcheck.prover.closed_forms import compute_closed_form
from exactcheck.report.closed_forms import format_closed_form, serialize_closed_form
from exactcheck.solvers import find_witness
from tests.support.proofs import make_case
from tests.support.statements import CASES, verify_tables

QUERIES = [
    "optimal_value(M, 1/2)",
    "optimal_value(M, p)",
    "optimal_policy(M, p/2)",
    "policy_q_values(M, [[1 - p, p] for s in states(M)], 2/3)",
    "occupancy(M, [[1 - p, p] for s in states(M)], p/2, 0)",
    "travel_time(M, 0)",
    "[travel_time(M, 0, 1), optimal_value(M, p/2, 2)]",
    "policy_travel_time(M, [[1 - p, p] for s in states(M)], 1)",
    '[reach_probability(M, [0], "min"), reach_probability(M, [0], "max")]',
    'total_reward(M, [0], "min")',
    'total_reward(M, [0], "max")',
    "[diameter(M), return_diameter(M), 1*communicating(M), 1*unichain(M)]",
    '[optimal_gain(M), optimal_gain(M, "min")]',
    "policy_bias(M, [0, 1, 0])",
    "cesaro_limit(chain(M, [1, 0, 1]))",
    "stationary(chain(M, [[1 - p, p] for s in states(M)]))",
    "finite_horizon_value(M, 2)",
    '[bounded_reach_probability(M, [0], 2, "max"), step_probability(M, [0], 2, "min")]',
    'cumulative_reward(scaled_rewards(M, -p), 2, "min")',
    'total_reward(indicator_rewards(absorbing(M, [2]), [1]), [0, 2], "min")',
]


def compute_pieces(case, query):
    return serialize_closed_form(compute_closed_form(case, query, Context(find_witness)))


def make_random_case(rng):
    def make_row():
        entries = rng.choice(
            [[1, 0, 0], [1, 0, 0], ["p", "1 - p", 0], ["p/2", "1/2", "(1 - p)/2"], ["1/2", "1/2", 0]]
        )
        return rng.sample(entries, 3)

    rewards = [[rng.choice([0, 0, 1, 2, "p", "1 - p", "2*p - 1"]) for _ in range(2)] for _ in range(3)]
    return make_case(
        "p in [0, 1]; M: mdp",
        "True",
        instance={"M": {"P": [[make_row(), make_row()] for _ in range(3)], "r": rewards}},
    )


def format_list(value):
    return f"[{', '.join(map(format_list, value))}]" if isinstance(value, list) else str(value)


def compare_with_fixed_values(seed):
    query, case = QUERIES[seed % len(QUERIES)], make_random_case(random.Random(seed))
    pieces = compute_pieces(case, query)
    for p in ("0", "1/7", "1/3", "1/2", "2/3", "9/10", "1"):
        run = verify_tables(replace(case, instance={**case.instance, "p": p})).evaluator
        (piece,) = [
            piece for piece in pieces if run.evaluate(case.statement.parse_expression(piece["where"]))
        ]
        if "undefined" in piece:
            with pytest.raises(UndefinedError):
                run.evaluate(case.statement.parse_expression(query))
        else:
            assert (
                run.evaluate(case.statement.parse_expression(f"{query} == {format_list(piece['value'])}"))
                is True
            )


@pytest.mark.parametrize("seed", range(len(QUERIES)))
def test_each_piece_agrees_with_the_solvers(seed):
    compare_with_fixed_values(seed)


def test_formula_changes_at_the_exact_discount():
    case = load_case(CASES / "parametric/discount_threshold.toml")
    low, high = compute_pieces(case, "optimal_value(M, gamma)[0]")
    assert low == {"where": "0 <= gamma <= sqrt(5)/2 - 1/2", "value": "1", "latex": "1"}
    assert high["value"] == "gamma*(1 + gamma)"
    assert high["latex"] == r"\gamma \left(1 + \gamma\right)"


def test_boundary_pieces_merge_with_a_matching_formula():
    case = make_case(
        "p in [0, 1]; gamma in [0, 1)", "True", let={"M": "mdp([[[1 - p, p]], [[0, 1]]], [[1], [0]])"}
    )
    pieces = compute_closed_form(case, "optimal_value(M, gamma)", Context(find_witness))
    assert [line.text for line in format_closed_form(pieces)] == ["0: 1/(1 - gamma + gamma*p)", "1: 0"]


def test_pieces_in_two_variables_include_the_hypotheses():
    case = make_case("p in (0, 1]; q in (0, 1]", "True", "p + q <= 1")
    pieces = compute_pieces(case, "diameter(mdp([[[1 - p, p]], [[q, 1 - q]]], [[0], [0]]))")
    assert sorted(piece["value"] for piece in pieces) == ["1/p", "1/q"]
    assert all("1 - q - p >= 0" in piece["where"] for piece in pieces)


@pytest.mark.parametrize(
    ("given", "query", "instances"),
    [
        ("p in [0, 1]", "max(exp(p), 2)", [{"p": p} for p in ("0", "0.69", "0.7", "1")]),
        ("p in [1, 9]", "abs(sqrt(p) - 2)", [{"p": p} for p in (1, 4, 9)]),
        (
            "r: record(b: bool, x: real in [0, 1])",
            "r.x + r.b",
            [{"r": {"b": b, "x": 1}} for b in (False, True)],
        ),
    ],
)
def test_exactly_one_piece_contains_each_instance(given, query, instances):
    case = make_case(given, "True")
    pieces = compute_pieces(case, query)
    for instance in instances:
        evaluator = verify_tables(replace(case, instance=instance)).evaluator
        parse = case.statement.parse_expression
        (piece,) = [piece for piece in pieces if evaluator.evaluate(parse(piece["where"]))]
        assert evaluator.evaluate(parse(f"{query} == {piece['value']}")) is True


def test_latex_escapes_strings_and_field_names():
    query = '{a_b: "50% & $x_1^2$ #{}~", c: [1, inf, sqrt(2), p/2]}'
    pieces = compute_closed_form(make_case("p in [0, 1]", "True"), query, Context(find_witness))
    _, line = format_closed_form(pieces, latex=True)
    assert line.text == (
        r"\{\text{a\_b}: \text{50\% \& \$x\_1\textasciicircum{}2\$ \#\{\}\textasciitilde{}}, "
        r"\text{c}: [1, \infty, \sqrt{2}, \frac{p}{2}]\}"
    )
    assert serialize_closed_form(pieces)[0]["latex"]["a_b"].startswith(r"\text{50\% ")


def test_range_with_negative_probabilities_is_bad_input():
    case = make_case(
        "p in [0, 2]; M: mdp", "True", instance={"M": {"P": [[["1 - p", "p"]], [[0, 1]]], "r": [[0], [0]]}}
    )
    with pytest.raises(InputError, match=r"cannot be negative, where 1 < p <= 2"):
        compute_pieces(case, "gain(M)")


def test_unsupported_function_is_named():
    with pytest.raises(UndecidedError, match="travel_policy cannot be applied to free variables"):
        compute_pieces(make_random_case(random.Random(0)), "travel_policy(M, 0)")
