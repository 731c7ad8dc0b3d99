"""Every sampled or edited candidate is in the declared types, according to the trusted reader."""

import tomllib

import pytest

from exactcheck.errors import EvaluationError, InputError
from exactcheck.falsifier.engine.mutations import sample_mutation
from exactcheck.falsifier.engine.sampling import sample_profile
from exactcheck.falsifier.engine.space import Candidate
from exactcheck.falsifier.scheduler import Budget
from exactcheck.falsifier.statements.search import search_case
from exactcheck.formats.cases import Case, read_case
from exactcheck.formats.writing import serialize_instance
from exactcheck.language.context import Context
from exactcheck.report.search import format_case_file, format_search, serialize_search
from exactcheck.solvers import find_witness
from exactcheck.verifier.verification import compute_verdict
from tests.support.searches import create_state, find_counterexample, make_case, run_search

DECLARATIONS = [
    {
        "x": "real in (0, 1)",
        "y": "real in (x, 2 * x]",
        "z": "rational in [sqrt(2), inf]",
        "k": "int in (-3, 5/2)",
    },
    {"b": "bool", "word": "one_of('min', 'max')", "n": "nat", "chosen": "subset(n)", "free": "nat_vector"},
    {"n": "nat in [1, 4]", "A": "psd_matrix(n)", "B": "pd_matrix", "C": "symmetric_matrix(n) in [-1, 1]"},
    {"A": "matrix", "B": "int_matrix(2, 2)", "p": "distribution", "q": "distribution(3) in (0, 1)"},
    {
        "M": "mdp",
        "N": "mdp_like(M)",
        "pi": "policy(M)",
        "s": "state(M)",
        "a": "action(M, s)",
        "Q": "table(M)",
    },
    {"S": "nat in [1, 3]", "M": "mdp(S, 2)", "pi": "stochastic_policy(M)", "P": "stochastic_matrix(S)"},
    {"M": "ssp", "A": "averager(len(states(M)))", "Ms": "mdp_sequence", "P": "transitions(Ms[0])"},
    {
        "M": "mdp",
        "top": "real in [max(M.r[0]), inf)",
        "xs": "nonempty_list(record(n: nat in [0, 2], v: vector(n)))",
    },
]


@pytest.mark.parametrize("given", DECLARATIONS, ids=lambda given: " ".join(given))
def test_sampled_and_mutated_values_have_their_types(given):
    case = make_case(given, "True")
    state, generated_count = create_state(case), 0
    for _ in range(12):
        state.profile = sample_profile(state.rng, 0.3)
        candidate = None
        for _ in range(12):
            try:
                if candidate is None:
                    candidate = state.space.generate_candidate(state.create_generator())
                else:
                    candidate = state.apply_edits(
                        candidate, *sample_mutation(state, state.list_slots(candidate))
                    )
            except EvaluationError:
                continue
            generated_count += 1
            serialized = Case(case.statement, serialize_instance(candidate.values))
            assert compute_verdict(serialized, Context(find_witness)).verdict == "holds"
            assert state.list_slots(candidate) == state.list_slots(Candidate(candidate.values))
    assert generated_count > 70


def test_a_partial_instance_stays_fixed():
    case = make_case({"x": "real", "y": "real"}, "x + y < 10", instance={"x": "7/2"})
    assert find_counterexample(case) == {"x": "7/2", "y": "7"}


def test_an_instance_may_derive_a_variable_from_a_free_one():
    case = make_case({"y": "real", "x": "nat"}, "x + y < 10", instance={"y": "4 * x"})
    assert find_counterexample(case) == {"y": "8", "x": "2"}


def test_a_fixed_value_constrains_the_free_variables_of_its_type():
    case = make_case({"top": "nat", "x": "real in [0, top]"}, "top < x", instance={"x": 5})
    assert find_counterexample(case)["top"] == "5"


def test_a_fixed_value_outside_its_type_is_bad_input():
    with pytest.raises(InputError, match="outside"):
        run_search(make_case({"x": "real in [0, 1]", "y": "real"}, "x < y", instance={"x": 5}))


def test_the_condition_of_a_type_is_met():
    assert find_counterexample(make_case({"n": "nat where n % 7 == 5"}, "n < 10")) == {"n": "12"}


def test_an_empty_type_is_vacuous():
    search = run_search(make_case({"x": "real in (1, 0)"}, "x < 0"), tries=50)
    assert (search.verdict, dict(search.statistics.blocked)) == ("vacuous", {"the declared types": 50})


@pytest.mark.parametrize(
    ("tables", "expression"),
    [
        ({"instance": {"x": "laplace_tail(100, 1)"}}, "laplace_tail(100, 1)"),
        ({"instance": {"x": "laplace_tail(100 + 0 * n, 1)"}}, "laplace_tail(100 + 0 * n, 1)"),
        ({"constants": {"x": "laplace_tail(100, 1)"}}, "laplace_tail(100, 1)"),
    ],
)
def test_fixed_value_without_an_exact_form_keeps_its_expression(tables, expression):
    given = {"n": "nat"} if "constants" in tables else {"n": "nat", "x": "real"}
    result = search_case(make_case(given, "n * x < 1", **tables), Budget(tries=200, workers=1))
    assert serialize_search(result)["instance"] == {"n": "3", "x": expression}
    assert f"x = {expression}" in [line.text for line in format_search(result)]
    written = read_case(tomllib.loads(format_case_file(result.counterexample, "A counterexample.")))
    assert compute_verdict(written, Context(find_witness)).verdict == "refuted"
