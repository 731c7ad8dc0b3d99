"""Compare every quantity of one small model with the value of each deterministic policy."""

from fractions import Fraction
from functools import cache
from math import inf
from random import Random
from typing import Any

from flint import fmpq

from benchmarks.findings import Findings
from exactcheck import Statement
from exactcheck.api.conversion import to_python_value
from exactcheck.errors import UndefinedError
from exactcheck.formats.certificates import make_certificate
from exactcheck.formats.writing import serialize_instance, serialize_result
from exactcheck.language.context import Context
from exactcheck.language.evaluator import Evaluator
from exactcheck.models import MDP
from exactcheck.solvers import find_witness
from tests.support import averages, brute_force
from tests.support.models import REWARDS, SIGNED_REWARDS, generate_mdp, generate_targets, pad_model

OPTIMISERS = {"min": min, "max": max}
DISCOUNTS = (fmpq(0), fmpq(1, 2), fmpq(9, 10), 1 - fmpq(1, 10**30))
#: Quantities of the whole model, which the states added by `pad_model` would change.
MODEL_QUANTITIES = {
    name: f"{name}(M)" for name in ("diameter", "return_diameter", "gain", "unichain", "communicating")
}
STATE_QUANTITIES = {
    "optimal_value": "optimal_value(M, gamma)",
    "optimal_policy": "optimal_policy(M, gamma)",
    "policy_value": "policy_value(M, pi, gamma)",
    "policy_gain": "policy_gain(M, pi)",
    "policy_bias": "policy_bias(M, pi)",
    "travel_time": "travel_time(M, 0)",
    "travel_policy": "travel_policy(M, 0)",
    "finite_horizon_value": "finite_horizon_value(M, steps)[0]",
    **{
        f"{name}_{direction}": f'{name}({arguments}, "{direction}")'
        for direction in OPTIMISERS
        for arguments, names in {
            "M, targets": ("reach_probability", "reach_policy", "total_reward", "total_reward_policy"),
            "M": ("optimal_gain", "gain_optimal_policy"),
            "M, steps": ("cumulative_reward",),
            "M, targets, steps": ("bounded_reach_probability",),
        }.items()
        for name in names
    },
}


@cache
def _build_statement() -> Statement:
    given = {"M": "mdp", "targets": "list(nat)", "gamma": "rational", "pi": "policy(M)", "steps": "nat"}
    return Statement(given=given, let=STATE_QUANTITIES | MODEL_QUANTITIES)


def _evaluate_quantities(values: dict[str, Any], names: list[str], findings: Findings) -> dict[str, Any]:
    """Return the defined quantities among `names`. For every third seed, also replay their certificate."""
    case, context = _build_statement().case, Context(find_witness)
    evaluator = Evaluator(case.statement, values, context)
    for name in names:
        try:
            evaluator.evaluate_let(name)
        except UndefinedError:
            findings.skipped[f"{name} is undefined"] += 1
    if findings.seed % 3 == 0:
        instance = serialize_instance(values)
        findings.replay_certificate(
            make_certificate(case, instance, "holds", serialize_result(evaluator.lets), context.witnesses)
        )
    return to_python_value(evaluator.lets)


def _unroll_horizon(model: MDP, best: Any, steps: int, goal: tuple[int, ...] | None) -> list[Fraction]:
    """Return the optimal reward within `steps` steps or, given a `goal`, the probability of reaching it."""
    values = [fmpq(int(state in (goal or ()))) for state in range(model.size)]
    for _ in range(steps):
        values = [
            values[state]
            if state in (goal or ())
            else best(
                (reward if goal is None else 0) + sum(p * values[t] for t, p in row)
                for row, reward in zip(model.rows[state], model.rewards[state], strict=True)
            )
            for state in range(model.size)
        ]
    return brute_force.to_fractions(values)


def compare_model(seed: int, findings: Findings) -> None:
    rng = Random(seed)
    size = rng.choice((1, 2, 2, 3, 3, 3, 3, 4, 4, 5))
    weights = rng.choice([(1,), (1, 1, 1, 2, 3), (1, 1, 1, 2, 3), (1, 2, 10**40)])
    model = generate_mdp(rng, size, 3 if size < 4 else 2, rng.choice((REWARDS, SIGNED_REWARDS)), 3, weights)
    targets, gamma, steps = generate_targets(rng, model), rng.choice(DISCOUNTS), rng.randint(0, 3)
    policies = list(brute_force.iter_policies(model))
    pi = rng.choice(policies)
    # Every tenth model is padded, which exercises the array solvers and checkers.
    tested_model = pad_model(model) if seed % 10 == 9 else model
    values = {
        "M": tested_model,
        "targets": targets,
        "gamma": gamma,
        "pi": pi + (0,) * (tested_model.size - size),
        "steps": steps,
    }
    results = _evaluate_quantities(
        values, [*STATE_QUANTITIES, *(MODEL_QUANTITIES if tested_model is model else ())], findings
    )

    def compare_value(name: str, expected: Any) -> None:
        actual = results.get(name)
        findings.compare_values(
            name, actual[:size] if name in STATE_QUANTITIES and actual else actual, expected
        )

    def compare_optimum(value: str, policy: str, best: Any, table: dict[Any, list[Any]]) -> list[Any]:
        optimum = [best(column) for column in zip(*table.values(), strict=True)]
        compare_value(value, optimum)
        findings.compare_values(policy, table.get(tuple(results.get(policy, ())[:size])), optimum)
        return optimum

    def tabulate_policies(value: Any, *arguments: Any) -> dict[Any, list[Any]]:
        return {policy: value(model, policy, *arguments) for policy in policies}

    discounted, gains = (
        tabulate_policies(brute_force.compute_discounted_value, gamma),
        tabulate_policies(averages.compute_policy_gain),
    )
    reach, totals = (
        tabulate_policies(x, targets)
        for x in (brute_force.compute_reach_probability, brute_force.compute_total_reward)
    )
    compare_optimum("optimal_value", "optimal_policy", max, discounted)
    compare_optimum(
        "travel_time", "travel_policy", min, tabulate_policies(brute_force.compute_travel_time, 0)
    )
    compare_value("policy_value", discounted[pi])
    compare_value("policy_gain", gains[pi])
    compare_value("policy_bias", averages.compute_policy_bias(model, pi))
    compare_value("finite_horizon_value", _unroll_horizon(model, max, steps, None))
    is_undefined = any(model.rewards[s][a] < 0 for s, a in brute_force.find_recurrent_choices(model, targets))
    for direction, best in OPTIMISERS.items():
        compare_optimum(f"reach_probability_{direction}", f"reach_policy_{direction}", best, reach)
        compare_optimum(f"optimal_gain_{direction}", f"gain_optimal_policy_{direction}", best, gains)
        compare_value(f"cumulative_reward_{direction}", _unroll_horizon(model, best, steps, None))
        compare_value(f"bounded_reach_probability_{direction}", _unroll_horizon(model, best, steps, targets))
        if is_undefined:
            compare_value(f"total_reward_{direction}", None)
        else:
            compare_optimum(f"total_reward_{direction}", f"total_reward_policy_{direction}", best, totals)
    if tested_model is model:
        diameter, with_returns = (
            brute_force.compute_diameter(model),
            brute_force.compute_diameter(model, True),
        )
        compare_value("diameter", diameter)
        compare_value("return_diameter", with_returns)
        compare_value("communicating", diameter < inf)
        compare_value("gain", max(map(max, gains.values())))
        compare_value(
            "unichain",
            all(
                len(averages.find_recurrent_classes(brute_force.induce_dense_chain(model, p)[0])) == 1
                for p in policies
            ),
        )
