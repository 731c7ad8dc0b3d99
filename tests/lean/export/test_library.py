"""The definitions for Lean agree with the vocabulary: in the evaluator on random data, and in Lean itself."""

import random
from fractions import Fraction
from pathlib import Path

import pytest

from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.formats.cases import read_case
from exactcheck.formats.instances import InstanceReader
from exactcheck.language.comparisons import are_equal
from exactcheck.language.context import Context
from exactcheck.language.evaluator import Evaluator
from exactcheck.language.functions import Function, FunctionRegistry
from exactcheck.language.tree import UserCall
from exactcheck.lean.export.lowering import Lowering, load_library
from exactcheck.lean.export.primitives import WitnessRecorder
from exactcheck.numbers import format_exact
from exactcheck.solvers import find_witness
from tests.support.lean import export_theorem

GIVEN = {
    "x": "real",
    "i": "int",
    "u": "vector(3)",
    "v": "int_vector(3)",
    "p": "distribution(2)",
    "q": "distribution(2)",
    "A": "matrix(2, 2)",
    "R": "matrix(2, 3)",
    "M": "mdp(2, 2)",
    "N": "mdp_like(M)",
    "pi": "policy(M)",
    "mix": "stochastic_policy(M)",
    "S": "ssp(2)",
    "F": "averager(2)",
}
#: By topic, with ` ; ` between expressions.
EXPRESSIONS = {
    "numbers": """
        x // 2 ; x % (3/2) ; i // -2 ; i % -2 ; i ** 2 ; 2 ** len(u) ; 2 ** i ; -x ** 2 ; (-x) ** 2
        ; 1 - 2 - i ; (x > 0) + 1 ; sum(y > 0 for y in u) ; mean(u) ; prod(u) ; prod(v) ; argmax(v)
        ; argmin(u) ; abs(u) ; abs(i) ; sign(x) ; ceil(x) ; floor(x) ; factorial(4)
        ; [binomial(4, k) for k in range(-1, 6)] ; gcd(v) ; lcm(v) ; lcm(4, 6) ; min(x, inf)
        ; [inf * 0, inf - x, x / inf, -inf / 2, (1 + x * x) * inf] ; max(-inf, x) ; u[4/2]
        ; iff(x > 0, i > 0) ; implies(x > 0, i > 0) == (x > 1) ; 0.25 < x <= 2 ; "a-/ b" != "c" """,
    "lists": """
        u + v ; u + 1 ; 1 + u ; u - v ; u - 1 ; 1 - R ; R * x ; 2 * u ; u / 2 ; -R ; u @ v ; p @ R
        ; A @ R ; R @ u ; u < v ; u < 1 ; 0 < u ; u <= v ; u <= 1 ; 0 <= R ; u > v ; u >= -1 ; u == v
        ; v == 0 ; 0 != v ; u == p ; i in v ; x not in u ; (x, "a") == (1, "a")
        ; {a: x, b: [i]} == {a: 1, b: []} ; M == N ; (x, i, u)[2] ; u[:] ; u[1:] ; u[:5] ; u[2:1]
        ; u[::2] ; u[::-1] ; u[1::2] ; u[1::-1] ; u[7::-2] ; u[:2:2] ; u[:0:-1] ; u[9:0:-1]
        ; range(i, 3) ; range(5, i, -2) ; range(i, 5, 3) ; zip(u, v) ; zip(u, v, u) ; enumerate(u)
        ; concat(u, v) ; replace(v, 1, x) ; reversed(u) ; sorted(u) ; distinct(v) ; subsets(v)
        ; subsets(u, 2) ; permutations(v) ; product(p, v) ; sequences(p, 2) ; sum(R) ; sum([A, A])
        ; sum([], u) ; [a * b for a, b in A if a != 0 for b in [b, 1]]
        ; any(a < b for a in u if a > 0 for b in v) """,
    "matrices": """
        transpose(R) ; trace(A) ; identity(2) ; diag(u) ; diagonal(R) ; outer(p, u) ; kron(A, [p])
        ; det(A) ; det([u, v, [1, 2, x]]) ; rank(R) ; rank(outer(u, v)) ; inverse(A) ; solve(A, p)
        ; is_symmetric(A) ; is_psd(A) ; is_psd(A + transpose(A)) ; is_psd(transpose(R) @ R)
        ; is_psd([[0, 1], [1, x]]) ; is_pd(R @ transpose(R)) ; matrix_power(A, 2) ; matrix_power(A, -1)
        ; game_value(R) ; norm(u, 1) ; norm(u, inf) ; norm(R, 1) ; norm(R, inf)
        ; stationary(chain(M, mix)) ; cesaro_limit(chain(M, pi)) ; irreducible(chain(M, pi))
        ; recurrent_classes(chain(M, pi)) """,
    "analysis": """
        norm(u) ; norm(u, 2) ; norm(u, len(p)) ; norm(p, identity(2)) ; norm(A, "fro")
        ; (1 + x * x) ** (3/2) ; 0 ** (1/3) ; 2 ** (1/3) < 1.26 ; [is_prime(n) for n in range(10)]
        ; count_vectors(2, p) ; count_tables(1, [p, q]) ; samples(2, p) ; sum_law(2, p, q)
        ; quantile(zip(q, p), 1/2) ; variance(p, q) ; total_variation(p, q) ; hellinger_squared(p, q)
        ; kl_divergence(p, q) > 1/10 ; chi_squared(p, q) ; entropy(p) """,
    "models": """
        states(F) ; policies(M) ; chain_rewards(M, mix) ; under_policy(M, pi).P ; communicating(M)
        ; unichain(M) ; q_values(M, p) ; backup(M, p) ; backup(S, p, x) ; policy_backup(M, pi, p)
        ; policy_backup(M, mix, p, x) ; greedy_actions(M, p) ; greedy_policy(M, p)
        ; finite_horizon_value(M, 2) ; finite_horizon_value(M, 0) ; finite_horizon_value([M, N])
        ; finite_horizon_policy(M, 2) ; finite_horizon_policy([N, M])
        ; finite_horizon_policy_value(M, [pi, pi])
        ; finite_horizon_policy_value([M, N], [mix, mix], 1/2) """,
    "certified": """
        optimal_value(M, 9/10, 1) ; optimal_q_values(M, 1/2) ; optimal_policy(M, 1/2)
        ; policy_q_values(M, mix, 0) ; occupancy(M, pi, 1/2, 0) ; occupancy(M, mix, 1/2, p)
        ; travel_time(M, 0, 1) ; travel_times(M) ; policy_travel_time(M, pi, 1) ; diameter(M)
        ; return_diameter(N) ; gain(M) ; optimal_gain(M, "min", 0) ; policy_gain(M, pi)
        ; policy_bias(M, pi) ; all_proper(S) ; proper(S, [0, 0]) ; layers(S) ; growth(S)
        ; value_iteration_converges(S) ; fit(F, p) ; derived_model(S, F).c ; derived_model(S, F).P
        ; backup_after_fit_converges(S, F) ; fit_after_backup_converges(S, F) """,
}


def list_expressions(topic):
    return [" ".join(text.split()) for text in EXPRESSIONS[topic].split(" ; ")]


def make_random_instance(seed):
    """Few distinct values, so that ties, zeros and traps are common."""
    rng = random.Random(seed)

    def numbers(*sizes):
        if not sizes:
            return rng.choice(["-3/2", -1, 0, 0, "1/2", 1, 2])
        return [numbers(*sizes[1:]) for _ in range(sizes[0])]

    def make_distribution():
        first = rng.choice([0, 1, Fraction(1, 2), Fraction(1, 3)])
        return [str(first), str(1 - first)]

    def make_subdistribution():
        return rng.choice([make_distribution(), make_distribution(), [0, 0], ["1/2", 0], ["1/4", "1/2"]])

    def model(row, reward_key):
        return {"P": [[row(), row()], [row(), row()]], reward_key: numbers(2, 2)}

    weights = [make_subdistribution(), make_subdistribution()]
    own = [rng.choice([0, str(1 - sum(map(Fraction, row)))]) for row in weights]
    return {
        "x": numbers(),
        "i": rng.randint(-3, 3),
        "u": numbers(3),
        "v": [rng.randint(-2, 4) for _ in range(3)],
        "p": make_distribution(),
        "q": make_distribution(),
        "A": numbers(2, 2),
        "R": numbers(2, 3),
        "M": model(make_distribution, "r"),
        "N": model(make_distribution, "r"),
        "pi": [rng.randrange(2), rng.randrange(2)],
        "mix": [make_distribution(), make_distribution()],
        "S": model(make_subdistribution, "c"),
        "F": {"k": numbers(2), "b": own, "B": weights},
    }


def make_case(topic, seed):
    lets = {f"e{index}": text for index, text in enumerate(list_expressions(topic))}
    return read_case({"statement": {"given": GIVEN, "let": lets}, "instance": make_random_instance(seed)})


def iterate_defined_values(evaluator):
    for name in evaluator.statement.lets:
        try:
            yield name, evaluator.evaluate_let(name)
        except UndefinedError:
            continue


@pytest.mark.parametrize("topic", EXPRESSIONS)
def test_lowering_keeps_every_value(topic):
    statement, compared = make_case(topic, 0).statement, set()
    lowered = Lowering(WitnessRecorder().list_functions()).lower_statement(statement)
    for seed in range(25):
        evaluator = InstanceReader(make_case(topic, seed), Context(find_witness)).read_complete_instance()
        lowered_evaluator = Evaluator(lowered, evaluator.variables, Context(find_witness))
        for name, value in iterate_defined_values(evaluator):
            try:
                assert are_equal(lowered_evaluator.evaluate_let(name), value) is True, (
                    statement.lets[name].text,
                    seed,
                )
            except UndecidedError:
                assert "converges" in statement.lets[name].text
            else:
                compared.add(name)
    assert compared == set(statement.lets)


def test_the_expressions_use_every_definition():
    used = set()
    for topic in EXPRESSIONS:
        lowered = Lowering(WitnessRecorder().list_functions()).lower_statement(make_case(topic, 0).statement)
        used |= {
            node.definition.name
            for node in lowered.iterate_reachable(lowered.lets.values())
            if isinstance(node, UserCall)
        }
    assert {entry.name for title in ("operators", "vocabulary") for entry in load_library()[title]} <= used


def test_new_builtin_exports_through_its_definition():
    relu = Function("relu(x: real) -> real", lambda x: max(x, 0), definition="max(x, 0)")
    tables = {"statement": {"define": {"max(x, y)": "5"}, "claim": {"it": "relu(-1/2) == max(0, 0)"}}}
    text = export_theorem(read_case(tables, "case", Path(), FunctionRegistry(overrides=(relu,)))).text
    assert "def relu (K : Type) [OrderedField K] (x : K) : K := maximum [x, 0]" in text


def format_literal(value):
    if isinstance(value, tuple):
        return f"[{', '.join(map(format_literal, value))}]"
    return str(value) if isinstance(value, bool) else format_exact(value)


@pytest.mark.parametrize("topic", EXPRESSIONS)
def test_lean_computes_the_same_values(prelude, topic):
    case = make_case(topic, 1)
    evaluator = InstanceReader(case, Context(find_witness)).read_complete_instance()
    lets = case.statement.lets
    claims = {
        name: f"{name} == {format_pairs(value) if '(' in str(lets[name].type) else format_literal(value)}"
        for name, value in iterate_defined_values(evaluator)
    }
    statement = {"given": GIVEN, "let": dict(case.statement.source.let), "claim": claims}
    assert (
        prelude.compile_statement(export_theorem({"statement": statement, "instance": case.instance}).text)
        == ""
    )


def format_pairs(items):
    return "[" + ", ".join(f"({', '.join(map(format_literal, item))})" for item in items) + "]"
