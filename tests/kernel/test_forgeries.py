"""Each condition of each checker is needed: a witness that breaks only that one is rejected."""

import random
from itertools import combinations, product

import numpy as np
import pytest
from flint import fmpq, fmpz

from exactcheck.errors import CertificateError, UndefinedError
from exactcheck.kernel import advantages, array_rules, gain_arrays, row_rules, witness
from exactcheck.kernel.bellman import Discounted, Reachability, TotalReward, TravelTime
from exactcheck.kernel.diameter import Diameter
from exactcheck.kernel.gain import GainEquations, OptimalGain
from exactcheck.kernel.layers import Layers
from exactcheck.kernel.linear_program import LinearProgram, to_sparse_row
from exactcheck.kernel.occupancy import Occupancy
from exactcheck.models import MDP, SSP, mdp
from exactcheck.models.arrays import to_objects, to_offsets
from exactcheck.models.rows import compute_mean
from exactcheck.numbers import INF, NEG_INF

HALF, THIRD = fmpq(1, 2), fmpq(1, 3)


@pytest.fixture(params=["rows", "arrays"])
def form(request, monkeypatch):
    """Run each test with the row checkers and with the array checkers."""
    if request.param == "arrays":
        monkeypatch.setattr(mdp, "SMALL_SIZE", 0)
    return request.param


def try_check(query, fields):
    try:
        return query.check_witness(fields)
    except CertificateError:
        return None


@pytest.mark.parametrize(
    ("reader", "arguments", "valid_value", "invalid_values"),
    [
        (witness.read_integer, (3,), 2, [3, -1, True, HALF, "1", [1]]),
        (
            witness.read_integers,
            (2, 3),
            (0, 2),
            [[0], [0, 1, 2], [0, 3], [-1, 0], [0, 1.0], "01", {0: 0, 1: 1}],
        ),
        (
            array_rules.read_array,
            (2, 3),
            (0, 2),
            [np.array(x) for x in ([0], [0, 3], [-1, 0], [0, 0.5], [[0], [1]], [])],
        ),
        (witness.read_rationals, (2,), (fmpz(1), HALF), [[1], [1, 2, 3], [1, 0.5], [1, True], [1, "inf"], 2]),
    ],
)
def test_a_field_has_its_type_length_and_range(reader, arguments, valid_value, invalid_values):
    assert np.array_equal(reader({"x": valid_value}, "x", *arguments), valid_value)
    for fields in [*({"x": value} for value in invalid_values), {}, ["x"], "x", None]:
        with pytest.raises(CertificateError):
            reader(fields, "x", *arguments)


def test_a_denominator_is_a_positive_integer():
    assert witness.read_scaled({"values": [1, HALF], "denominator": 1}) == ((1, HALF), 1)
    for change in [{"values": [0.5]}, {"values": [True]}, *({"denominator": d} for d in (0, -1, fmpq(3, 2)))]:
        with pytest.raises(CertificateError):
            witness.read_scaled({"values": [1]} | change)


def test_mutating_a_witness_does_not_change_the_answer(form):
    model = MDP.from_rows([[{0: 1}], [{1: 1}]], [[0], [1]])
    fields = {"values": [0, 2], "index": np.array([0, 1])}
    solution = Discounted(model, HALF).check_witness(fields)
    fields["values"][1], fields["index"][0] = 7, 1
    assert solution.values == (0, 2)


def test_queries_outside_their_domains_are_undefined(form):
    model = MDP.from_rows([[{0: 1}, {1: 1}], [{1: 1}]], [[-HALF, 5], [0]])
    for create_query in [
        *(lambda gamma=gamma: Discounted(model, fmpq(gamma)) for gamma in (1, -HALF)),
        *(lambda targets=targets: Reachability(model, targets, True) for targets in ((0, 2), (-1, 0))),
        lambda: Occupancy(model, fmpq(1), (HALF, HALF)),
        lambda: TravelTime(model, 2),
        lambda: TotalReward(model, (0, 2), False),
        lambda: TotalReward(model, (1,), False),
    ]:
        with pytest.raises(UndefinedError):
            create_query()
    assert TotalReward(model, (0,), False).targets == (0,)
    assert Discounted(model, fmpq(0)).check_witness({"values": [5, 0]}).values == (5, 0)


#: State 0 may wait, move at random to the trap 1 or the target 3, or go to state 2 and on to the target.
TRAP_MODEL = MDP.from_rows(
    [[{0: 1}, {1: HALF, 3: HALF}, {2: 1}], [{1: 1}], [{2: HALF, 3: HALF}, {3: 1}], [{3: 1}]],
    [[0, 0, 1], [0], [HALF, 2], [0]],
)
#: Two states that form an end component, with an exit to the target 2.
TWO_CYCLE = MDP.from_rows([[{1: 1}, {0: HALF, 2: HALF}], [{0: 1}], [{2: 1}]], [[0, 1], [0], [0]])
BELLMAN = {
    "discounted": (Discounted(TRAP_MODEL, HALF), (2, 0, 2, 0), [(2, 0, 1, 0)]),
    "reach-max": (Reachability(TRAP_MODEL, (3,), True), (1, 0, 1, 1), [(2, 0, 0, 0)]),
    "reach-min": (Reachability(TRAP_MODEL, (3,), False), (0, 0, 1, 1), [(0, 0, 0, 0)]),
    "total-min": (TotalReward(TRAP_MODEL, (3,), False), (2, INF, 1, 0), [(2, 0, 0, 0)]),
    "total-max": (TotalReward(TRAP_MODEL, (3,), True), (INF, INF, 2, 0), [(0, 0, 1, 0), (1, 0, 1, 0)]),
    "time": (TravelTime(TRAP_MODEL, 3), (2, INF, 1, 0), [(2, 0, 1, 0)]),
    "two-cycle-min": (TotalReward(TWO_CYCLE, (2,), False), (2, 2, 0), [(1, 0, 0)]),
    "two-cycle-max": (TotalReward(TWO_CYCLE, (2,), True), (INF, INF, 0), [(0, 0, 0)]),
}


@pytest.mark.parametrize("name", BELLMAN)
@pytest.mark.parametrize("rules", [row_rules, array_rules])
def test_only_the_true_values_pass_bellmans_rules(rules, name):
    query, expected, policies = BELLMAN[name]
    size, accepted_count = len(expected), 0
    candidates = {
        (*expected[:s], x, *expected[s + 1 :]) for s in range(size) for x in (0, HALF, 1, 2, 3, INF)
    }
    candidates |= {(x, x, *expected[2:]) for x in (-1, 0, 1, 3, INF)} | {(x,) * size for x in (0, 2, INF)}
    candidates |= {tuple(x + shift for x in expected) for shift in (-1, 1)}
    for values, rank in product(candidates, [(2, 0, 1, 0), (1, 2, 0, 0), (1, 1, 1, 1), (0, 0, 1, 0)]):
        fields = {
            "values": [0 if x is INF else 6 * x for x in reversed(values)],
            "index": list(reversed(range(size))),
            "denominator": 6,
            "infinite": [s for s, x in enumerate(values) if x is INF],
            "rank": rank[:size],
        }
        try:
            actual = rules.check_equations(query.equations, fields)
        except CertificateError:
            continue
        accepted_count += 1
        assert actual.values == expected == tuple(map(actual.get_value, range(size)))
        assert actual.policy in policies
    assert accepted_count


def test_infinite_targets_and_self_loop_fixed_points_are_rejected(form):
    trapped = MDP.from_rows([[{0: 1}], [{1: 1}], [{1: 1}]], [[0], [0], [0]])
    fields = {"values": [0, 0, 0], "rank": [0, 0, 1]}
    assert (
        TravelTime(trapped, 1).check_witness(fields | {"values": [0, 0, 1], "infinite": [0]}).get_value(2)
        == 1
    )
    assert try_check(TravelTime(trapped, 1), fields | {"infinite": [0, 1, 2]}) is None
    waiting = MDP.from_rows([[{0: 1}, {1: 1}], [{1: 1}]], [[0, 0], [0]])
    for maximise, value in product((False, True), (-1, 0, HALF, 1, 2)):
        for rank in [0, 0], [1, 0]:
            actual = try_check(Reachability(waiting, (1,), maximise), {"values": [value, 1], "rank": rank})
            assert actual is None or actual.get_value(0) == int(maximise)


def test_a_cycle_that_exits_to_the_target_is_not_infinite(form):
    model = MDP.from_rows([[{1: 1}], [{0: HALF, 2: HALF}], [{2: 1}]], [[1], [1], [0]])
    for maximise, rank in product((False, True), product(range(2), repeat=3)):
        fields = {"values": [0, 0, 0], "infinite": [0, 1], "rank": rank}
        assert try_check(TotalReward(model, (2,), maximise), fields) is None


def test_a_denominator_also_divides_fractions(form):
    query = Discounted(MDP.from_rows([[{0: 1}]], [[HALF**3]]), HALF)
    assert query.check_witness({"values": [HALF], "denominator": 2}).values == (HALF**2,)


def test_values_have_one_entry_for_each_state(form):
    query = Discounted(MDP.from_rows([[{0: 1}], [{1: 1}]], [[1], [1]]), HALF)
    assert query.check_witness({"values": [2, 2]}).values == (2, 2)
    assert [try_check(query, {"values": [2] * count}) for count in (1, 3)] == [None, None]


def assert_exact_signs(model, table, index, discount):
    values = [fmpq(1) * table[i] for i in index]
    margins = [
        reward + discount * compute_mean(row, values) - values[s]
        for s in range(model.size)
        for row, reward in zip(model.rows[s], model.rewards[s], strict=True)
    ]
    selected = np.ones(len(margins), dtype=bool)
    signs = advantages.compute_advantage_signs(
        model.arrays, to_objects(table), np.array(index), 1, discount, None, selected
    )
    assert signs.tolist() == [(margin > 0) - (margin < 0) for margin in margins]


def test_hash_collisions_do_not_merge_different_choices(monkeypatch):
    """Every hash is equal, so the first choice is proposed as the leader of all."""
    monkeypatch.setattr(advantages, "hash_codes", np.zeros_like)
    rows = [
        {0: HALF, 3: HALF},
        {0: THIRD, 3: 2 * THIRD},
        {0: 2 * THIRD, 3: THIRD},
        {0: HALF, 1: HALF},
        {3: 1},
    ]
    rows += [{2: HALF, 3: HALF}, {0: THIRD, 1: THIRD, 3: THIRD}, {0: THIRD, 1: 2 * THIRD}]
    rng = random.Random(0)
    for _ in range(40):
        model = MDP.from_rows(
            [rng.choices(rows, k=4) for _ in range(4)], [rng.choices([0, 0, 1, -1], k=4) for _ in range(4)]
        )
        assert_exact_signs(model, rng.sample(range(-2, 3), 3), rng.choices(range(3), k=4), HALF)


def test_merged_choices_agree_in_every_probability_and_successor(monkeypatch):
    monkeypatch.setattr(advantages, "hash_codes", np.zeros_like)
    table, index = [0, 5, 1], [0, 1, 2, 1]
    rows = [{s: p, t: 1 - p} for s, t in combinations(range(4), 2) for p in (HALF, THIRD, 2 * THIRD)]
    for first in rows:
        # The first choice is a tie, so any other with a different mean has a different sign.
        reward = -sum(p * table[index[t]] for t, p in first.items())
        model = MDP.from_rows([[first, *rows], *[[{0: 1}]] * 3], [[reward] * (1 + len(rows)), [0], [0], [0]])
        assert_exact_signs(model, table, index, fmpq(1))


def test_a_segment_equals_its_leader(monkeypatch):
    monkeypatch.setattr(advantages, "hash_codes", np.zeros_like)
    for segments in product([[0], [0, 0], [0, 1], [1, 0], [0, 1, 1]], repeat=3):
        starts = to_offsets(list(map(len, segments)))
        leaders = advantages.find_equal_segments(
            np.zeros(3, dtype=np.int64), np.concatenate(segments), starts
        )
        assert tuple(segments[leader] for leader in leaders) == segments


@pytest.mark.parametrize("large_weight", [1, 2**27 - 8, 2**31 - 8, 2**45])
@pytest.mark.parametrize("base", [0, 2**70 - 4, -(2**70), 2**200 // 3])
def test_leading_bit_bounds_agree_with_exact_signs(base, large_weight):
    """Long rows of short and long weights, with rewards that make ties and near ties."""
    rng = random.Random(0)
    weights = [[1] * 8, [large_weight] + [1] * 7]
    rows = [[fmpq(w, sum(row)) for w in row] for row in weights]
    for table in (
        [base] * 8,
        [base + rng.choice([0, 1, 3, THIRD]) for _ in range(8)],
        [0, *(base * k + THIRD for k in (1, -1, 1, 1, 1, 1, 1))],
        [base] * 7 + [1],
    ):
        means = [sum(p * x for p, x in zip(row, table, strict=True)) for row in rows]
        gaps = (0, fmpq(1, 10**30), fmpq(-1, 10**30), base + 1, -base - 1)
        rewards = [[x - mean + gap for mean in means for gap in gaps] for x in table]
        model = MDP.from_rows([[row for row in rows for _ in gaps]] * 8, rewards)
        assert_exact_signs(model, table, range(8), fmpq(1))


#: The times to state 0 are (0, 1, 2), to state 1 (2, 0, 1) and to state 2 (3, 1, 0). A return to 2 takes 2.
PATH = MDP.from_rows(
    [[{0: HALF, 1: HALF}], [{0: 1}, {2: 1}], [{1: 1}, {1: HALF, 2: HALF}]], [[0], [0, 0], [0, 0]]
)
REVERSED_PATH = MDP.from_rows(
    [[{1: 1}, {0: HALF, 1: HALF}], [{2: 1}, {0: 1}], [{1: HALF, 2: HALF}]], [[0, 0], [0, 0], [0]]
)
#: Each state may go to any state, so that the quickest return takes one step and the slowest two.
TRIANGLE = MDP.from_rows([[{0: 1}, {1: 1}, {2: 1}]] * 3, [[0, 0, 0]] * 3)
#: A cycle of three states, so that a return takes three steps. State 0 also has a self-loop.
CYCLE = MDP.from_rows([[{1: 1}, {0: 1}], [{2: 1}, {1: THIRD, 2: 2 * THIRD}], [{0: 1}]], [[0, 0], [0, 0], [0]])


@pytest.mark.parametrize("scale", [1, 2, 2**61, HALF])
@pytest.mark.parametrize(
    ("model", "returns", "times", "expected"),
    [
        (PATH, False, [(0, 1, 2), (2, 0, 1), (3, 1, 0)], 3),
        (REVERSED_PATH, False, [(0, 1, 3), (1, 0, 2), (2, 1, 0)], 3),
        (TRIANGLE, True, [(0, 1, 1), (1, 0, 1), (1, 1, 0)], 1),
        (CYCLE, True, [(0, 2, 1), (1, 0, 2), (2, 1, 0)], 3),
    ],
)
def test_only_the_true_diameter_passes(form, model, returns, times, expected, scale):
    def scale_times(column):
        if scale is HALF:
            return {"values": list(map(fmpq, column))}
        return {"values": [scale * x for x in column], "denominator": scale}

    query, values = Diameter(model, returns), set()
    for target, worst in product(range(3), repeat=2):
        column = times[target]
        changed = [[x + step * (s == t) for t, x in enumerate(column)] for s in range(3) for step in (-1, 1)]
        changed += [[x + step for x in column] for step in (-1, 0, 1)] + [
            [k * x for x in column] for k in (0, 2)
        ]
        for forged in changed:
            columns = [scale_times(forged if t == target else times[t]) for t in range(3)]
            if result := try_check(query, {"target": worst, "times": columns}):
                values.add(result.value)
    assert values == {expected}


def test_only_a_closed_set_without_the_target_makes_the_diameter_infinite():
    subsets = [[s for s in range(3) if bits >> s & 1] for bits in range(8)]
    for model, expected in ((PATH, []), (TWO_CYCLE, [(0, [2]), (1, [2])])):
        actual = {
            (t, tuple(closed)): try_check(Diameter(model, False), {"target": t, "closed": closed})
            for t, closed in product(range(3), subsets)
        }
        assert [(t, list(closed)) for (t, closed), x in actual.items() if x and x.value is INF] == expected


@pytest.mark.parametrize(
    ("odds", "forged"),
    [
        (4, {"values": [0, 5 + 2**62], "denominator": 4}),
        (2**40, {"values": [0, 2**40 + 1 + 2**24], "denominator": 2**40}),
        (4, {"values": [0, fmpq(11, 2)], "denominator": 4}),
    ],
    ids=["long-time", "long-weights", "fraction"],
)
def test_int64_arithmetic_neither_overflows_nor_truncates_a_time(form, odds, forged):
    """Each forged time is the true one modulo 2^64 once it is weighted, or once it is rounded down."""
    success = fmpq(odds, odds + 1)
    query = Diameter(MDP.from_rows([[{1: 1}], [{0: success, 1: 1 - success}]], [[0], [0]]), False)
    valid, back = {"values": [0, odds + 1], "denominator": odds}, {"values": [1, 0]}
    assert query.check_witness({"target": 0, "times": [valid, back]}).value == 1 / success
    assert try_check(query, {"target": 0, "times": [forged, back]}) is None


def test_int64_arithmetic_does_not_overflow_on_a_denominator(form):
    model = MDP.from_rows([[[fmpq(1, 4), fmpq(3, 4)]], [[fmpq(3, 4), fmpq(1, 4)]]], [[0], [0]])
    for denominator, expected in (3, fmpq(4, 3)), (3 + 2**62, None):
        times = [{"values": values, "denominator": denominator} for values in ([0, 4], [4, 0])]
        result = try_check(Diameter(model, False), {"target": 0, "times": times})
        assert (result and result.value) == expected


#: State 0 may stay for 1, take 5 and move to a state that pays 0, or enter a cycle that pays 2 on average.
MULTICHAIN = MDP.from_rows(
    [[{0: 1}, {1: 1}, {2: 1}], [{1: 1}], [{3: 1}], [{2: 1}, {3: 1}]], [[1, 5, 0], [0], [1], [3, 1]]
)


@pytest.mark.parametrize(
    ("maximise", "expected", "policy"),
    [(True, (2, 0, 2, 2), (2, 0, 0, 0)), (False, (0, 0, 1, 1), (1, 0, 0, 1))],
)
@pytest.mark.parametrize("kind", [GainEquations, OptimalGain])
def test_only_the_true_gain_passes(form, kind, maximise, expected, policy):
    def to_field(entries):
        return {"values": [2 * x for x in entries], "index": [0, 1, 2, 3], "denominator": 2}

    query, actual = kind(MULTICHAIN, maximise), set()
    gains = [(first, 0, last, last) for first in (0, 1, 2, 3) for last in (1, 2, 3)] + [(2, 1, 2, 2)]
    potentials = [(-2, 0, 0, 1), (5, 0, 0, 0), (0, 0, 0, 0), (0, 0, 0, 2)]
    ranks = [((1, 0, 0, 0),) * 2, ((0, 0, 0, 0),) * 2, ((2, 0, 1, 0),) * 2, ((1, 0, 0, 0), (2, 0, 1, 0))]
    for gain, potential in product(gains, potentials):
        if kind is GainEquations or form == "rows":
            attempts = [{"gain": gain, "potential": potential}]
        else:
            vectors = {"gain": to_field(gain), "potential": to_field(potential)}
            attempts = [vectors | {"rank": first, "policy_rank": second} for first, second in ranks]
        for answer in filter(None, (try_check(query, fields) for fields in attempts)):
            actual.add((answer.gain if kind is GainEquations else answer.values, answer.policy))
    assert actual == {(expected, policy)}


@pytest.mark.parametrize("entries", [(HALF, THIRD, HALF), tuple(fmpq(1, 2**100 + k) for k in (1, 2, 3, 5))])
def test_a_vector_keeps_its_entries_over_a_common_denominator(entries):
    table, ids, denominator = gain_arrays.as_vector(entries)
    assert tuple(fmpq(1) * table[i] / denominator for i in ids) == entries


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([[{}, {1: 1}], [{0: HALF}], [{2: 1}, {}]], (2, 1, None)),
        ([[{}], [{0: 1}], [{1: HALF, 2: HALF}]], (1, 2, 3)),
    ],
)
def test_only_the_true_layers_pass(rows, expected):
    query = Layers(SSP.from_rows(rows, [[0] * len(choices) for choices in rows]))
    assert {try_check(query, {"layers": layers}) for layers in product(range(5), repeat=3)} == {
        expected,
        None,
    }


def test_only_the_true_occupancy_passes():
    query = Occupancy(MDP.from_rows([[{0: HALF, 1: HALF}], [{0: 1}]], [[0], [0]]), HALF, (fmpq(1), fmpq(0)))
    actual = {try_check(query, {"values": v, "denominator": 5}) for v in product(range(11), repeat=2)}
    assert actual == {(fmpq(8, 5), fmpq(2, 5)), None}


@pytest.mark.parametrize(
    ("objective", "rows", "limits", "equalities", "free", "expected"),
    [
        (1, [2, -1], [1, 0], 0, (), HALF),
        (-1, [1, 1], [1, 2], 0, (), 0),
        (1, [1, 0], [1, 0], 0, (), 1),
        (1, [1, 0], [1, 0], 1, (), 1),
        (1, [1, 0], [1, 0], 0, (0,), 1),
        (-1, [1, 1], [1, 2], 1, (), -1),
        (1, [-1, 0], [-1, 0], 1, (), 1),
        (-1, [-1, 1], [1, 1], 0, (0,), 1),
        (-1, [1, 0], [1, 0], 0, (0,), INF),
        (1, [-1, -1], [-1, 1], 0, (), INF),
        (0, [-1, -1], [1, 0], 0, (), 0),
        (1, [0, -1], [-1, 0], 0, (), NEG_INF),
        (1, [1, 0], [-1, 1], 0, (), NEG_INF),
        (1, [1, 0], [-1, 1], 0, (0,), -1),
    ],
)
def test_only_the_true_optimum_passes(objective, rows, limits, equalities, free, expected):
    sparse = tuple(to_sparse_row([fmpq(x)]) for x in rows)
    query = LinearProgram((fmpq(objective),), sparse, tuple(map(fmpq, limits)), equalities, free)
    numbers = (-1, 0, HALF, 1, 2)
    attempts = [{"outcome": "infeasible", "farkas": y} for y in product(numbers, repeat=2)]
    attempts += [{"outcome": "unbounded", "point": [x], "ray": [d]} for x, d in product(numbers, repeat=2)]
    attempts += [
        {"outcome": "optimal", "point": [x], "multipliers": y} for x, *y in product(numbers, repeat=3)
    ]
    assert {answer.value for fields in attempts if (answer := try_check(query, fields))} == {expected}
