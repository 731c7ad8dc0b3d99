"""A rejected witness is reported with the offending value and the one it is compared with."""

import pytest
from flint import fmpq

from exactcheck.errors import CertificateError
from exactcheck.kernel.bellman import Discounted, Reachability, TravelTime
from exactcheck.kernel.diameter import Diameter
from exactcheck.kernel.gain import GainEquations, OptimalGain
from exactcheck.kernel.layers import Layers
from exactcheck.kernel.linear_program import LinearProgram
from exactcheck.kernel.occupancy import Occupancy
from exactcheck.models import MDP, SSP, mdp

HALF = fmpq(1, 2)
#: State 0 may loop for a reward of 1, or move to state 1 with probability 1/2. State 1 returns at once.
MODEL = MDP.from_rows([[{0: 1}, {0: HALF, 1: HALF}], [{0: 1}]], [[1, 0], [0]])
TIMES = [{"values": [0, 1]}, {"values": [2, 0]}]
#: Maximise x subject to 2 x <= 3.
PROGRAM = LinearProgram((fmpq(1),), (((0, fmpq(2)),),), (fmpq(3),))


def get_error_message(query, witness):
    with pytest.raises(CertificateError) as raised:
        query.check_witness(witness)
    return str(raised.value)


CASES = {
    "values has 1 entries, not 2": (Discounted(MODEL, HALF), {"values": [1]}),
    "values contains 'x', not a rational number": (Discounted(MODEL, HALF), {"values": [1, "x"]}),
    "denominator is -2, not a positive": (Discounted(MODEL, HALF), {"values": [1, 1], "denominator": -2}),
    "action 0 of state 0 has Q-value 7/4, better than the given value 3/2": (
        Discounted(MODEL, HALF),
        {"values": [6, 3], "denominator": 4},
    ),
    "no action of state 0 attains the given value 4 ": (Discounted(MODEL, HALF), {"values": [4, 2]}),
    "a target has the value 1/2, not 1": (
        Reachability(MODEL, (1,), True),
        {"values": [1, HALF], "rank": [1, 0]},
    ),
    "a target has the value inf, not 0": (
        TravelTime(MODEL, 1),
        {"values": [2, 0], "rank": [1, 0], "infinite": [1]},
    ),
    "action 0 of state 0 makes no progress from rank 5 to [5]": (
        Reachability(MODEL, (1,), False),
        {"values": [1, 1], "rank": [5, 0]},
    ),
    "the time from state 0 to 1 is 4, but its backup is 3": (
        Diameter(MODEL, False),
        {"target": 1, "times": [TIMES[0], {"values": [4, 0]}]},
    ),
    "the time bound 2 for target 1 exceeds the diameter 1": (
        Diameter(MODEL, False),
        {"target": 0, "times": TIMES},
    ),
    "the set [1] is not closed: it leads to state 0": (Diameter(MODEL, False), {"target": 0, "closed": [1]}),
    "(P g, r + P h) = (1/2, 1), better than (g, g + h) = (1/2, 1/2)": (
        GainEquations(MODEL, True),
        {"gain": [HALF, HALF], "potential": [0, 0]},
    ),
    "state 0 has layer 0, not 1": (Layers(SSP.from_rows([[[HALF]]], [[0]])), {"layers": [0]}),
    "state 0 has occupancy 1, but inflow 3/2": (
        Occupancy(MODEL, HALF, (fmpq(1), fmpq(0))),
        {"values": [1, 0]},
    ),
    "primal objective 3/2 differs from dual objective 3": (
        PROGRAM,
        {"outcome": "optimal", "point": [fmpq(3, 2)], "multipliers": [1]},
    ),
    "the point violates row 0: its value is 4, and the limit is 3": (
        PROGRAM,
        {"outcome": "optimal", "point": [2], "multipliers": [1]},
    ),
}


@pytest.mark.parametrize("small_size", [mdp.SMALL_SIZE, 0], ids=["rows", "arrays"])
@pytest.mark.parametrize("expected", CASES)
def test_the_message_gives_both_values(monkeypatch, small_size, expected):
    monkeypatch.setattr(mdp, "SMALL_SIZE", small_size)
    assert expected in get_error_message(*CASES[expected])


def test_the_message_for_a_large_gain_witness_gives_both_values(monkeypatch):
    monkeypatch.setattr(mdp, "SMALL_SIZE", 0)
    witness = {
        "gain": {"values": [1], "denominator": 2, "index": [0, 0]},
        "potential": {"values": [0], "index": [0, 0]},
        "rank": [0, 0],
        "policy_rank": [0, 0],
    }
    query = OptimalGain(MODEL, True)
    assert "= (1/2, 1), better than (g, g + h) = (1/2, 1/2)" in get_error_message(query, witness)
    assert "state 0 makes no progress from rank 0 to [0, 3]" in get_error_message(
        query, witness | {"rank": [0, 3]}
    )


@pytest.mark.parametrize("entry", [10**10_000, fmpq(1, 10**10_000), [10**10_000], "\x1b" * 10_000], ids=type)
def test_huge_values_are_abbreviated(entry):
    message = get_error_message(Discounted(MODEL, HALF), {"values": [entry, 0]})
    assert len(message) < 250
    assert message.isprintable()
