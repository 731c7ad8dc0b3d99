"""Random polynomial and rational inequalities, decided by `prove` and by z3."""

import random
from collections import Counter

import z3

from tests.support.proofs import make_case, run_prover

RANGES = [("-inf", "inf"), (0, 1), (-1, 1), (0, "inf"), (-2, 3)]
ORDERS = {
    "<": z3.ArithRef.__lt__,
    "<=": z3.ArithRef.__le__,
    "==": z3.ArithRef.__eq__,
    "!=": z3.ArithRef.__ne__,
}


def make_random_polynomial(rng, names, degree):
    text, value = "0", z3.RealVal(0)
    for _ in range(rng.randint(2, 3)):
        c, factors = rng.choice([-2, -1, 1, 1, 3]), rng.choices(names, k=rng.randint(0, degree))
        text, value = (
            f"{text} + {'*'.join([f'({c})', *factors])}",
            value + z3.Product(z3.RealVal(c), *map(z3.Real, factors)),
        )
    return f"({text})", value


def compute_verdicts(seed):
    """Return the verdicts of `prove` and of z3. Sums of squares make many claims true or nearly true."""
    rng = random.Random(seed)
    names, given, solver = ["x", "y", "z"][: rng.choice([1, 2, 2, 3])], [], z3.SolverFor("QF_NRA")
    for name in names:
        (low, high), x = rng.choice(RANGES), z3.Real(name)
        below, above = (rng.choice(["<", "<="]) if isinstance(end, int) else "<" for end in (low, high))
        given.append(f"{name} in {'[' if below == '<=' else '('}{low}, {high}{']' if above == '<=' else ')'}")
        solver.add(*[ORDERS[below](z3.RealVal(low), x)] if isinstance(low, int) else [])
        solver.add(*[ORDERS[above](x, high)] if isinstance(high, int) else [])
    (a, first), (b, second), (c, third), (h, bound) = (
        make_random_polynomial(rng, names, d) for d in (2, 1, 2, 2)
    )
    slack = rng.choice([0, 0, 1, -1])
    text, value = f"{a}^2 + {b}^2 + ({slack})/10^9", first * first + second * second + z3.Q(slack, 10**9)
    if rng.random() < 0.4:
        text, value = f"{text} + {c}", value + third
    poles = []
    if rng.random() < 0.3:
        text, value, poles = f"({text}) / ({c} + 4)", value * (third + 4), [third + 4 == 0]
    hypothesis_order, order = rng.choice([None, None, "<", "<=", "=="]), rng.choice(["<", "<=", "<="])
    solver.add(*[ORDERS[hypothesis_order](bound, 0)] if hypothesis_order else [])
    solver.add(z3.Or(z3.Not(ORDERS[order](z3.RealVal(0), value)), *poles))
    solver.set(timeout=5000)
    case = make_case("; ".join(given), f"0 {order} {text}", hypothesis_order and f"{h} {hypothesis_order} 0")
    return run_prover(case, seconds=2).verdict, str(solver.check())


def test_verdicts_agree_with_z3():
    counts = Counter(map(compute_verdicts, range(60)))
    assert not counts.keys() & {("proved", "sat"), ("refuted", "unsat"), ("undefined", "unsat")}
    assert min(counts["proved", "unsat"], counts["refuted", "sat"]) >= 15
