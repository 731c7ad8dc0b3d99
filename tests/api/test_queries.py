import math
from fractions import Fraction
from random import Random

import pytest

import exactcheck as ec

# From 0, action 0 leads to "bad" (which may still reach "goal") or "goal"; action 1 is a self-loop.
M = ec.MDP(
    [[{1: "1/4", 2: "3/4"}, {0: 1}], [{2: "1/2", 3: "1/2"}], [{2: 1}], [{3: 1}]],
    [[2, 1], [4], [3], [0]],
    {"bad": [1], "goal": [2], "lost [U]": [3]},
)
ANSWERS = {
    'Pmax=? [F "goal"]': Fraction(7, 8),
    ' Pmin = ? [ F "goal" ] ;': 0,
    'Pmax=?[true U"goal"]': Fraction(7, 8),
    'Pmax=? [!"bad" U "goal"]': Fraction(3, 4),
    'Pmax=? [!"lost [U]" U<=1 "goal"]': Fraction(3, 4),
    'Pmax=? [F<=2 "goal"]': Fraction(7, 8),
    'Pmax=? [F<2 "goal"]': Fraction(3, 4),
    'Pmax=? [F<=0 "init"]': 1,
    'Pmin=? [G !"bad"]': Fraction(3, 4),
    'Pmin=? [G<=1 "goal" => "bad"]': Fraction(1, 4),
    'Pmax=? [X "bad"]': Fraction(1, 4),
    'Pmax=? [F "bad" | "goal" & "lost [U]"]': Fraction(1, 4),
    'Pmax=? [F ("bad" | "goal") & !("bad" <=> "goal")]': 1,
    "Pmax=? [F false]": 0,
    "Pmax=? [F false => true => false]": 1,
    'P>=0.5 [F "goal"]': False,
    'P<=7/8 [F "goal"]': True,
    'P<7/8 [F "goal"]': False,
    'Pmax>0.5 [F "goal"]': True,
    'Rmin=? [F "goal" | "lost [U]"]': 3,
    'Rmin=? [F "goal"]': math.inf,
    'Tmin=? [F "goal" | "lost [U]"]': Fraction(5, 4),
    "Rmax=? [C<=2]": Fraction(21, 4),
    "Rmin=? [C<=2]": 2,
    "Rmax=? [LRA]": Fraction(21, 8),
    "Rmin=? [S]": 1,
    "Rmin=? [Cdiscount=0.5]": 2,
    "Rmax=? [Cdiscount=1/2]": Fraction(79, 16),
    'LRAmax=? ["goal"]': Fraction(7, 8),
    'reach_probability(M, goal, "max")[1]': Fraction(1, 2),
}


@pytest.mark.parametrize(("query", "expected"), ANSWERS.items())
def test_answers_and_their_certificates(query, expected):
    solution = ec.solve(M, query)
    assert solution.value == expected
    assert ec.check(solution.certificate()).values == {"value": expected}


@pytest.mark.parametrize("query", [x for x in ANSWERS if "?" in x and "[F<=0" not in x])
def test_several_initial_states_give_a_value_each(query):
    two_starts = ec.MDP(M.P, M.r, M.labels | {"init": [0, 1]})
    assert ec.solve(two_starts, query).value == [ec.solve(M, query, state=s).value for s in (0, 1)]


@pytest.mark.parametrize(
    "query",
    [
        'Pmax=? [!"bad" U "goal"]',
        'Pmin=? [G !"bad"]',
        "Rmin=? [LRA]",
        "Rmin=? [Cdiscount=0.5]",
        "optimal_value(M, 0.9)[0]",
    ],
)
def test_the_policy_attains_the_value(query):
    solution = ec.solve(M, query, policy=True)
    chain = ec.under_policy(M, solution.policy)
    assert ec.solve(ec.MDP(chain.P, chain.r, M.labels), query).value == solution.value


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ('Pmax=? [F P>=0.5 [F "goal"]]', "nested formulas"),
        ('P>0 [F P>=0.5 [F "goal"]]', "nested formulas"),
        ('Pmax=? [F G "goal"]', "LTL"),
        ('Pmax=? [(F "bad") & (F "goal")]', "LTL"),
        ('Pmax=? [F "bad" U "goal"]', "LTL"),
        ('Pmax=? ["bad" W "goal"]', "weak until"),
        ('multi(Pmax=? [F "goal"], P>=0.5 [F "bad"])', "multi-objective"),
        ('Pmax=? [F "goal" || F "bad"]', "conditional"),
        ('Pmax=? [F[1,2] "goal"]', "intervals"),
        ('Pmax=? [F>=2 "goal"]', "lower bounds"),
        ('Pmax=? [F{"r"}<=2 "goal"]', "reward bounds"),
        ('Pmax=? [F<=1.5 "goal"]', "no bound on the steps"),
        ("Rmax=? [I=3]", "instantaneous"),
        ("Rmax=? [C]", "total rewards"),
        ("Rmax=? [Cdiscount=1]", r"\[0, 1\)"),
        ('P=? [F "goal"]', "min or max"),
        ('Pmax=? [F "gaol"]', "did you mean 'goal'"),
        ("Pmax=? [F goal]", "double quotes"),
        ('Pmax=? [F "goal" "bad"]', "unexpected"),
        ('R{"time"}min=? [F "goal"]', "no reward model 'time'"),
        ("Pmax=? [F " + "(" * 10_000 + "true" + ")" * 10_000 + "]", "nested more than"),
        ("diamter(M)", "did you mean 'diameter'"),
    ],
    ids=lambda text: text[:40],
)
def test_unsupported_queries_are_refused_by_name(query, message):
    with pytest.raises(ec.InputError, match=message):
        ec.solve(M, query)


def test_mutated_queries_give_a_value_or_an_error_message():
    rng, answered = Random(0), 0
    for _ in range(1500):
        text = list(rng.choice(list(ANSWERS)))
        index = rng.randrange(len(text))
        text[index : index + rng.randint(0, 3)] = rng.choices(
            'PRTFGUC[](){}"<>=?!&|01/.- \n²', k=rng.randint(0, 2)
        )
        try:
            ec.solve(M, "".join(text))
            answered += 1
        except ec.ExactcheckError:
            pass
    assert 100 < answered < 1000
