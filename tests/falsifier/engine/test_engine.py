"""The engine through a toy front end: domains, search quality, shrinking and statistics."""

import subprocess
import sys
from random import Random

import pytest
from flint import fmpq

from exactcheck.errors import UnsupportedError
from exactcheck.falsifier.engine import portfolio
from exactcheck.falsifier.engine.domains import (
    ChoiceDomain,
    ListConstraint,
    ListDomain,
    NumberDomain,
    RecordDomain,
)
from exactcheck.falsifier.engine.formulas import And, Or, Predicate, Unknown
from exactcheck.falsifier.engine.frontend import Confirmation, Variable
from exactcheck.falsifier.engine.generation import SizeBounds
from exactcheck.falsifier.engine.mutations import sample_mutation
from exactcheck.falsifier.engine.ranges import NumberKind
from exactcheck.falsifier.engine.sampling import sample_profile
from exactcheck.falsifier.engine.shrinking import Shrinker
from exactcheck.falsifier.engine.space import Candidate, SearchSpace
from exactcheck.falsifier.engine.state import SearchState
from exactcheck.falsifier.engine.statistics import COUNTEREXAMPLE, Goal
from exactcheck.runtime.watchdog import Watchdog
from tests.support.statements import ROOT
from tests.support.toy_front_end import (
    INT,
    NAT,
    RATIONAL,
    ToyFrontEnd,
    combine,
    compare,
    find_values,
    run_engine,
)

BOOL = ChoiceDomain((False, True))
POSITIVE = NumberDomain(NumberKind.RATIONAL, 0)
XYZ = dict.fromkeys("xyz", RATIONAL)
SEEDS = range(3)


def get_n(evaluation, _):
    return evaluation.values["n"]


def make_index_domain(length):
    return NumberDomain(NumberKind.NAT, 0, length, low_closed=True)


VECTOR = {"n": Variable(NAT, is_shape=True), "v": Variable(ListDomain(INT, get_n), {"n"})}
INDEXED_VECTOR = {**VECTOR, "i": Variable(make_index_domain(get_n), {"n"})}


def create_state(front_end, max_tries=10**9, seed=0):
    return SearchState(SearchSpace(front_end), Goal(), Random(seed), max_tries, Watchdog(), 10**6)


def test_engine_loads_no_front_end():
    code = "import sys, exactcheck.falsifier.engine.batches; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT, check=True
    ).stdout.split()
    packages = {name.split(".")[1] for name in modules if name.startswith("exactcheck.")}
    assert "falsifier" in packages
    assert packages.isdisjoint({"language", "lean", "formats", "verifier", "models"})


def test_sampled_and_mutated_values_stay_in_dependent_domains():
    record = RecordDomain(
        {"k": make_index_domain(4), "flags": ListDomain(BOOL, lambda _, fields: fields["k"])}
    )
    staircase = ListDomain(
        make_index_domain(lambda _, bindings: bindings["i"] + 1),
        item_bindings=lambda evaluation, _: [{"i": i} for i in range(evaluation.values["n"])],
    )
    variables = {
        **INDEXED_VECTOR,
        "records": ListDomain(record),
        "stairs": Variable(staircase, {"n"}),
        "p": ListDomain(RATIONAL, constraint=ListConstraint.DISTRIBUTION),
        "above": Variable(NumberDomain(NumberKind.RATIONAL, lambda e, _: sum(e.values["v"])), {"v"}),
    }
    state, lengths = create_state(ToyFrontEnd(variables, lambda _: Predicate(True))), []
    for _ in range(40):
        state.profile = sample_profile(state.rng, 0.5)
        trial = state.evaluate_sample()
        for _ in range(15 * bool(trial)):
            x = trial.candidate.values
            assert len(x["v"]) == len(x["stairs"]) == x["n"] > x["i"] >= 0
            assert all(type(entry) is int for entry in x["v"]) and x["above"] > sum(x["v"])
            assert all(0 <= entry <= index for index, entry in enumerate(x["stairs"]))
            assert all(len(item["flags"]) == item["k"] < 4 for item in x["records"])
            assert sum(x["p"]) == 1 and min(x["p"]) >= 0
            lengths.append(x["n"])
            mutation = sample_mutation(state, state.list_slots(trial.candidate))
            trial = state.evaluate_edits(trial.candidate, *mutation) or trial
    assert len(lengths) > 400 and len(set(lengths)) > 4


#: False statements whose counterexamples are too rare to sample, each with an independent test of one.
HARD = {
    "two linear equations": (
        ToyFrontEnd(
            XYZ,
            compare(lambda z: z, "<", 50),
            first=compare(lambda x, y: 7 * x - 3 * y, "==", 1234),
            second=compare(lambda x, y, z: x + 11 * y, "==", lambda z: 13 * z + 5),
        ),
        lambda x, y, z: 7 * x - 3 * y == 1234 and x + 11 * y == 13 * z + 5 and z >= 50,
    ),
    "narrow maximum": (
        ToyFrontEnd(
            dict.fromkeys("xy", POSITIVE),
            compare(
                lambda x, y: x * x * x * y * y * y * y, "<=", fmpq(8392, 10**6)
            ),  # The maximum is 0.0083930.
            simplex=compare(lambda x, y: x + y, "==", 1),
        ),
        lambda x, y: x + y == 1 and x**3 * y**4 > fmpq(8392, 10**6),
    ),
    "rational point on a sphere": (
        ToyFrontEnd(
            dict.fromkeys("xyz", POSITIVE),
            compare(lambda x: x, "<=", fmpq(16, 10)),
            sphere=compare(lambda x, y, z: x * x + y * y + z * z, "==", 3),
        ),
        lambda x, y, z: x**2 + y**2 + z**2 == 3 and x > fmpq(16, 10),
    ),
    "linear Diophantine equation": (
        ToyFrontEnd(
            dict.fromkeys("xy", NAT),
            compare(lambda x: x, "<", 5000),
            bezout=compare(lambda x, y: 1009 * x - 733 * y, "==", 1),
        ),
        lambda x, y: 1009 * x - 733 * y == 1 and x >= 5000,
    ),
}


@pytest.mark.parametrize("name", HARD)
def test_search_finds_what_sampling_misses(name):
    front_end, is_counterexample = HARD[name]
    results = [find_values(front_end, tries=10_000, seed=seed) for seed in SEEDS]
    assert all(values and is_counterexample(**values) for values in results)
    state = create_state(front_end, 10_000)
    while not state.is_finished:
        portfolio.sample_candidates(state, 1)
    assert state.best is None


def test_enumeration_finds_the_first_pseudoprime():
    def is_prime(evaluation):
        n = evaluation.values["n"]
        return Predicate(n < 2 or all(n % d for d in range(2, min(n, 1000))))

    def passes_fermat(evaluation):
        n = evaluation.values["n"]
        return Predicate(n > 1 and pow(2, n, n) == 2 % n)

    assert find_values(ToyFrontEnd({"n": NAT}, is_prime, fermat=passes_fermat)) == {"n": 341}


#: A statement, a large counterexample, and the least counterexample in the shrink order.
MINIMA = {
    "integer": (ToyFrontEnd({"x": INT}, compare(lambda x: x, ">", -19)), {"x": -987654321}, {"x": -19}),
    "rational": (
        ToyFrontEnd(
            {"x": RATIONAL},
            combine(Or, compare(lambda x: x, "<", fmpq(31, 100)), compare(lambda x: x, ">", fmpq(35, 100))),
        ),
        {"x": fmpq(314159, 10**6)},
        {"x": fmpq(1, 3)},
    ),
    "list": (
        ToyFrontEnd({"v": ListDomain(NAT)}, compare(lambda v: sum(v), "<", 10)),
        {"v": (3, 0, 41, 7, 7, 19)},
        {"v": (10,)},
    ),
    "index into a sized list": (
        ToyFrontEnd(INDEXED_VECTOR, compare(lambda v, i: v[i], "<", 5)),
        {"n": 6, "v": (1, -8, 0, 99, 2, 3), "i": 3},
        {"n": 1, "v": (5,), "i": 0},
    ),
    "coupled numbers": (
        ToyFrontEnd(
            dict.fromkeys("xy", RATIONAL),
            compare(lambda x: x, "<=", 0),
            double=compare(lambda y: y, "==", lambda x: 2 * x),
        ),
        {"x": fmpq(355, 113), "y": fmpq(710, 113)},
        {"x": 1, "y": 2},
    ),
    "record": (
        ToyFrontEnd({"r": RecordDomain({"flag": BOOL, "x": INT})}, compare(lambda r: r["x"], "<", 3)),
        {"r": {"flag": True, "x": 500}},
        {"r": {"flag": False, "x": 3}},
    ),
}


@pytest.mark.parametrize("name", MINIMA)
def test_shrinking_reaches_the_known_minimum(name):
    front_end, start, expected = MINIMA[name]
    for seed in SEEDS:
        state = create_state(front_end, 2_000, seed)
        state.max_cost = 10**6
        Shrinker(state, Candidate(start)).run_all_passes()
        assert state.best.values == expected
    assert find_values(front_end) == expected


def test_size_bounds_apply_to_the_counterexample():
    front_end = ToyFrontEnd(VECTOR, compare(lambda v: sum(v), "!=", 0))
    assert find_values(front_end) == {"n": 0, "v": ()}
    assert find_values(front_end, sizes=SizeBounds(3)) == {"n": 3, "v": (0, 0, 0)}


def test_negated_hypothesis_is_false_in_the_counterexample():
    front_end = ToyFrontEnd(
        {"x": INT}, compare(lambda x: x * x, "<", 100), small=compare(lambda x: x, ">", -20)
    )
    assert find_values(front_end, drop=("small",), negated="small") == {"x": -20}


def test_true_statement_accounts_for_every_try_and_is_deterministic():
    front_end = ToyFrontEnd(
        XYZ, compare(lambda x, y: x * x + y * y, ">=", lambda x, y: 2 * x * y), h=compare(lambda z: z, ">", 0)
    )
    statistics = run_engine(front_end, 600)
    assert statistics.tried == 600 == statistics.decided + statistics.blocked["h"]
    assert COUNTEREXAMPLE not in statistics.instances and not statistics.is_inconclusive
    assert statistics == run_engine(front_end, 600) != run_engine(front_end, 600, seed=1)


def test_finite_space_is_enumerated_once():
    seen = []

    def record(evaluation):
        seen.append(tuple(evaluation.values.values()))
        return Predicate(True)

    variables = {"a": NumberDomain(NumberKind.INT, -3, 3), "b": BOOL}
    assert run_engine(ToyFrontEnd(variables, record)).is_exhaustive
    assert sorted(seen) == [(a, b) for a in range(-2, 3) for b in (False, True)]


def test_unconfirmed_violation_is_undecided(monkeypatch):
    front_end = ToyFrontEnd({"b": BOOL}, lambda _: Predicate(False))
    monkeypatch.setattr(front_end, "confirm_candidate", lambda *_: Confirmation.UNDECIDED)
    statistics = run_engine(front_end)
    assert (statistics.undecided, statistics.instances, statistics.is_exhaustive) == (2, {}, False)


def test_unsupported_operation_is_counted_unless_another_part_refutes():
    claim = combine(And, lambda _: Unknown(UnsupportedError("gamma")), compare(lambda n: n, "<", 5))
    statistics = run_engine(ToyFrontEnd({"n": make_index_domain(5)}, claim))
    assert (statistics.unsupported, statistics.is_inconclusive) == ({"gamma": 5}, True)
    assert find_values(ToyFrontEnd({"n": make_index_domain(9)}, claim)) == {"n": 5}
