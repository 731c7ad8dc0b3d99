from dataclasses import replace
from fractions import Fraction

import pytest

from exactcheck.errors import InputError
from exactcheck.falsifier.engine import batches, state
from exactcheck.falsifier.engine.statistics import COUNTEREXAMPLE, RankedInstance, SearchStatistics
from exactcheck.formats.cases import list_case_files, load_case, read_case
from exactcheck.report.search import serialize_search
from tests.support.searches import POSITIVE, find_counterexample, make_case, run_search
from tests.support.statements import CASES

#: These take thousands of tries. benchmarks/search.py runs them.
SLOW = ("unichain_iteration_no_cycle", "multichain_iteration_no_cycle")
CONJECTURES = [file for file in list_case_files(CASES / "conjectures") if file.stem not in SLOW]
ABC = dict.fromkeys("abc", POSITIVE)


@pytest.mark.parametrize("file", CONJECTURES, ids=lambda file: file.stem)
def test_published_conjectures(file, monkeypatch):
    monkeypatch.setattr(batches, "_SHRINKING_TRIES", 20)
    case = load_case(file)
    search = run_search(case, 20_000 if case.expect == "refuted" else 150)
    assert search.verdict == ("refuted" if case.expect == "refuted" else "not_refuted")
    assert search.statistics.error is None


@pytest.mark.parametrize(
    ("case", "smallest"),
    [
        (make_case({"n": "nat in [2, inf)"}, "is_prime(n)", ["(2^n - 2) % n == 0"]), {"n": "341"}),
        (make_case({"n": "int"}, "n > -1000"), {"n": "-1000"}),
        (
            make_case({"x": "real"}, "(9 * x^2 - 49) / (3 * x - 7) == 3 * x + 7", semantics="lean"),
            {"x": "7/3"},
        ),
        (make_case({"x": POSITIVE}, "x^2 != 2"), {"x": "sqrt(2)"}),
        (make_case({"x": "vector"}, "sum(x) < 1"), {"x": ["1"]}),
        (make_case({"x": "real in [0, inf]"}, "x < inf"), {"x": "inf"}),
        (make_case({"a": "bool", "b": "bool"}, "implies(a, b)"), {"a": True, "b": False}),
        (make_case({"M": "mdp"}, "gain(M) < 1"), {"M": {"P": [[["1"]]], "r": [["1"]]}}),
    ],
)
def test_shrinks_to_the_smallest(case, smallest):
    assert find_counterexample(case) == smallest


def test_rediscovers_a_divergent_averager_on_two_states():
    found = find_counterexample(replace(load_case("gordon.corollary_4_1"), drop=("self_weighted",)))
    assert [len(actions) for actions in found["M"]["P"]] == [1, 1]


def test_runs_a_recurrence_forward():
    steps = ["x[0] == 2", "all(x[t + 1] - x[t]^2 == -t for t in range(5))"]
    assert find_counterexample(make_case({"x": "vector(6)"}, "x[5] < 0", steps))["x"][:5] == [
        "2",
        "4",
        "15",
        "223",
        "49726",
    ]


def test_finds_rational_points_on_a_sphere():
    found = find_counterexample(make_case(ABC, "a <= 1.6", ["a^2 + b^2 + c^2 == 3"]))
    assert sum(Fraction(x) ** 2 for x in found.values()) == 3


def test_local_search_reaches_a_narrow_violation():
    a, b, c = map(
        Fraction,
        find_counterexample(make_case(ABC, "a^2*b + b^2*c + c^2*a <= 0.148", ["a + b + c == 1"])).values(),
    )
    assert a + b + c == 1
    assert a * a * b + b * b * c + c * c * a > Fraction(148, 1000)


def test_junk_values_and_degenerate_sizes_can_be_refused():
    case = make_case({"x": "real"}, "x / x == 1 and x < 5", semantics="lean")
    assert find_counterexample(case) == {"x": "0"}
    assert find_counterexample(case, no_junk=True) == {"x": "5"}
    case = make_case({"n": "nat", "x": "vector(n)"}, "sum(x) != 0")
    assert find_counterexample(case) == {"n": "0", "x": []}
    assert find_counterexample(case, no_degenerate=True) == {"n": "2", "x": ["0", "0"]}


def test_only_junk_is_no_refutation_when_junk_is_refused():
    search = run_search(make_case({"x": "real"}, "x / x == 1", semantics="lean"), 200, no_junk=True)
    assert search.verdict == "not_refuted"
    assert search.statistics.junk > 0


def test_sizes_can_be_bounded():
    case = make_case({"M": "mdp"}, "len(states(M)) < 3 and len(actions(M, 0)) < 3")
    assert run_search(case, 400, largest=2).verdict == "not_refuted"
    assert run_search(case, 400, largest=3).verdict == "refuted"


def test_unrefuted_search_reports_statistics():
    case = make_case({"x": "real", "y": "real"}, "x^2 / y + 1 >= 1", {"easy": "y >= 0", "hard": "x >= y"})
    data = serialize_search(run_search(case, 400))
    assert (data["verdict"], data["tried"], data["instance"]) == ("not_refuted", 400, None)
    assert data["valid"] + sum(data["blocked"].values()) == 400
    assert set(data["blocked"]) == {"easy", "hard"}
    assert data["undefined"]["instance"]["y"] == "0"
    x, y = map(Fraction, data["tightest"]["claim"]["instance"].values())
    assert Fraction(data["tightest"]["claim"]["slack"]) == x * x / y < Fraction(1, 10)


def test_unevaluable_claim_is_undecided():
    assert run_search(make_case({"x": "real"}, "sum(x for k in range(10^12)) < 0"), 30).verdict == "undecided"


def test_a_finite_space_is_enumerated_once():
    statistics = run_search(
        make_case({"a": "int in [-2, 7]", "b": "bool", "c": "nat in [3, 5]"}, "a + c > 0")
    ).statistics
    assert (statistics.tried, statistics.is_exhaustive) == (60, True)
    assert not run_search(make_case({"a": "nat in [0, 999]"}, "a >= 0"), 100).statistics.is_exhaustive


def test_constants_are_held_fixed():
    search = run_search(make_case({"x": "real in [0, 1]"}, "x <= c", constants={"c": 2}), 200)
    assert (search.verdict, serialize_search(search)["constants"]) == ("not_refuted", {"c": "2"})


def test_unconfirmed_counterexample_from_a_worker_is_rejected(monkeypatch):
    forged = SearchStatistics(1, 1, instances={COUNTEREXAMPLE: RankedInstance((0,), {"x": 3})})
    monkeypatch.setattr("exactcheck.falsifier.scheduler.run_batch", lambda *_: forged)
    assert run_search(make_case({"x": "real"}, "x^2 >= 0"), 100).verdict == "undecided"


def test_an_internal_error_loses_one_candidate(monkeypatch):
    original, calls = state.SearchState.evaluate_candidate, []

    def fail_fifth_call(self, candidate):
        calls.append(candidate)
        return original(self, candidate) if len(calls) != 5 else [][0]

    monkeypatch.setattr(state.SearchState, "evaluate_candidate", fail_fifth_call)
    statistics = run_search(make_case({"x": "vector"}, "x @ x >= 0"), 100).statistics
    assert (statistics.tried, statistics.lost, statistics.error) == (
        100,
        1,
        "IndexError('list index out of range')",
    )


def test_a_statement_without_a_claim_is_bad_input():
    with pytest.raises(InputError, match="no claim"):
        run_search(read_case({"statement": {"given": {"x": "real"}}}))


def test_size_limit_grows_for_a_claim_that_exceeds_it(monkeypatch):
    monkeypatch.setattr(state, "_INITIAL_MAX_SIZE", 100)
    case = make_case({"x": "vector(1)"}, "sum([x[0] for k in range(1000)]) < 1000")
    assert find_counterexample(case, tries=80) == {"x": ["1"]}


def test_shrinking_keeps_the_grown_size_limit(monkeypatch):
    monkeypatch.setattr(state, "_INITIAL_MAX_SIZE", 100)
    case = make_case({"x": "vector(3)"}, "sum([x[0] for k in range(1000)]) < 0", ["min(x) > 22/7"])
    assert find_counterexample(case, tries=300) == {"x": ["4", "4", "4"]}
