"""The three systems of Cheung, Simchi-Levi and Zhu on random instances, against plain implementations."""

import math
import random
from collections import Counter
from fractions import Fraction
from itertools import pairwise, product

import pytest
from flint import fmpq

from exactcheck.catalogue.cheung_region import optimistic_travel_time
from exactcheck.errors import InputError, UndefinedError
from exactcheck.formats.files import parse_toml
from exactcheck.language.context import Context
from exactcheck.models import MDP
from exactcheck.numbers import compute_bounds
from exactcheck.solvers import find_witness
from tests.support import averages, brute_force
from tests.support.brute_force import to_fraction, to_fractions
from tests.support.statements import CASES, verify_entry, verify_tables


def draw_model(rng, counts):
    """Every transition is possible, so the diameter is finite."""

    def row():
        weights = [rng.choice([1, 1, 2, 5]) for _ in counts]
        return [fmpq(weight, sum(weights)) for weight in weights]

    rewards = [[fmpq(rng.randint(0, 4), 4) for _ in range(count)] for count in counts]
    return MDP.from_rows([[row() for _ in range(count)] for count in counts], rewards)


def draw_drifting_models(rng, T, size=2):
    counts = [rng.randint(1, 2) for _ in range(size)]
    models = [draw_model(rng, counts)]
    while len(models) < T:
        models.append(draw_model(rng, counts) if rng.random() < 1.5 / T else models[-1])
    return models


def list_pairs(model):
    return [(s, a) for s, count in enumerate(model.action_counts) for a in range(count)]


def get_row(model, s, a):
    return to_fractions(model.get_dense_row(s, a))


def dot(p, h):
    return sum(x * y for x, y in zip(p, h, strict=True))


def compute_distance(p, q):
    return sum(abs(x - y) for x, y in zip(p, q, strict=True))


def compute_drift(models):
    """The total variation of the rewards and of the transitions."""
    steps, all_pairs = list(pairwise(models)), list_pairs(models[0])
    return (
        sum(max(abs(to_fraction(x.rewards[s][a] - y.rewards[s][a])) for s, a in all_pairs) for x, y in steps),
        sum(
            max(compute_distance(get_row(x, s, a), get_row(y, s, a)) for s, a in all_pairs) for x, y in steps
        ),
    )


def compute_gain(model):
    return max(brute_force.optimise_over_policies(max, averages.compute_policy_gain, model))


def compute_best_reward(models, start, first):
    """The best expected reward from time `first` on, trying every sequence of decision rules."""
    totals = []
    for rules in product(brute_force.iter_policies(models[0]), repeat=len(models)):
        law, earned = [int(s == start) for s in range(models[0].size)], 0
        for q, (model, rule) in enumerate(zip(models, rules, strict=True)):
            P, r = brute_force.induce_dense_chain(model, rule)
            earned += dot(law, r) * (q >= first)
            law = [dot(law, column) for column in zip(*P, strict=True)]
        totals.append(earned)
    return max(totals)


def test_the_gap_statements():
    rng, goal = random.Random(0), Counter()
    for _ in range(25):
        T = rng.randint(1, 3)
        M = draw_drifting_models(rng, T)
        Dmax = max(brute_force.compute_diameter(model, returns=True) for model in M)
        instance, gains = {"M": M, "Dmax": str(Dmax)}, list(map(compute_gain, M))
        result = verify_entry("cheung_gap.proposition_1", instance, ["budget_at_most_T"])
        goal[result.verdict] += 1
        assert to_fraction(result.values["B"]) == dot(compute_drift(M), (1, 2 * Dmax))
        assert to_fraction(result.values["gap"]) == max(compute_best_reward(M, s, 0) for s in range(2)) - sum(
            gains
        )

        t = rng.randrange(T)
        u = rng.randrange(t, T)
        dual = verify_entry("cheung_gap.bounded_dual", {"M": M[t], "D": str(Dmax)})
        window = verify_entry("cheung_gap.eq_23", instance | {"t": t, "W": u - t + 1})
        assert to_fractions(window.values["V"]) == [compute_best_reward(M[: u + 1], s, t) for s in range(2)]
        others = [
            verify_entry("cheung_gap.eq_18", instance | {"t": t, "u": u}),
            verify_entry("cheung_gap.eq_19", instance | {"t": t, "u": u, "h": dual.values["h_min"]}),
            verify_entry("cheung_gap.eq_24", instance | {"W": u + 1}),
            verify_entry(
                "cheung_round.lemma_2", {"M": M[t], "D": str(Dmax), "rho": 2, "h": dual.values["h_min"]}
            ),
        ]
        assert {each.verdict for each in (dual, window, *others)} == {"holds"}
    assert goal.keys() == {"holds", "vacuous"}


def test_h_min_is_the_limit_of_raising_h_from_zero():
    rng = random.Random(1)
    for _ in range(10):
        model, h = draw_model(rng, [2, 1, 2]), [0.0] * 3
        rho = compute_gain(model)
        for _ in range(150):
            for s, a in list_pairs(model):
                h[s] = max(h[s], float(model.rewards[s][a]) + dot(get_row(model, s, a), h) - rho)
        result = verify_entry("cheung_gap.bounded_dual", {"M": model, "D": 100})
        assert list(map(float, result.values["h_min"])) == pytest.approx(h, abs=1e-6)


def draw_history(rng, models):
    states, actions, R = [0], [], []
    for model in models:
        s = states[-1]
        actions.append(rng.randrange(model.action_counts[s]))
        R.append(int(rng.random() < to_fraction(model.rewards[s][actions[-1]])))
        states += rng.choices(range(model.size), get_row(model, s, actions[-1]))
    return {"states": states, "actions": actions, "R": R}


def compute_estimates(models, seen, window, delta):
    """For each pair, its visits, window averages and radii."""
    size, estimates = models[0].size, {}
    L = math.log(len(list_pairs(models[0])) * len(models) / delta)
    for s, a in list_pairs(models[0]):
        visits = [q for q in window if (seen["states"][q], seen["actions"][q]) == (s, a)]
        n = Fraction(len(visits) or 1)
        estimates[s, a] = {
            "N": len(visits),
            "r_hat": sum(seen["R"][q] for q in visits) / n,
            "r_bar": sum(to_fraction(models[q].rewards[s][a]) for q in visits) / n,
            "p_hat": [[seen["states"][q + 1] for q in visits].count(y) / n for y in range(size)],
            "p_bar": [sum(get_row(models[q], s, a)[y] for q in visits) / n for y in range(size)],
            "rad_r": 2 * math.sqrt(2 * L / n),
            "rad_p": 2 * math.sqrt(2 * size * L / n),
        }
    return estimates


def assert_same_estimates(values, expected):
    for (s, a), quantities in expected.items():
        for name in quantities.keys() & values.keys():
            value = values[name][s][a]
            if name.startswith("rad"):
                assert float(compute_bounds(value)[0]) == pytest.approx(quantities[name])
            else:
                assert (to_fractions(value) if name.startswith("p") else to_fraction(value)) == quantities[
                    name
                ]


def round_number(x):
    return Fraction(math.floor(x * 10**4), 10**4)


def find_optimistic_row(p_hat, radius, h):
    """The inner step of extended value iteration, as in Jaksch, Ortner and Auer (2010), figure 2."""
    *worse, best = sorted(range(len(h)), key=h.__getitem__)
    p = list(p_hat)
    p[best] = min(1, p[best] + radius / 2) if any(p) else 1
    for y in worse:
        p[y] -= min(p[y], sum(p) - 1)
    return p


def run_planner(model, estimates, eta):
    """Extended value iteration, with radii that are a little too small."""
    h = [0] * model.size
    for _ in range(30):
        r = {pair: min(1, x["r_hat"] + round_number(x["rad_r"])) for pair, x in estimates.items()}
        P = {
            pair: find_optimistic_row(x["p_hat"], round_number(x["rad_p"]) + eta, h)
            for pair, x in estimates.items()
        }
        q = [[r[s, a] + dot(P[s, a], h) for a in range(count)] for s, count in enumerate(model.action_counts)]
        output = {
            "pi": [values.index(max(values)) for values in q],
            "r_opt": [[str(r[s, a]) for a in range(len(values))] for s, values in enumerate(q)],
            "P_opt": [[list(map(str, P[s, a])) for a in range(len(values))] for s, values in enumerate(q)],
            "rho": str(max(max(values) - x for values, x in zip(q, h, strict=True)) + Fraction(1, 1000)),
            "h": list(map(str, h)),
        }
        h = [round_number(max(values) - min(map(max, q))) for values in q]
    return output


def test_the_episode_statements():
    rng, verdicts, biased = random.Random(2), Counter(), 0
    for T in 1, 5, 20, 200, 300, 400:
        M, t = draw_drifting_models(rng, T), T - 1
        tau, W, eta, seen = max(0, t - 2), T * 3 // 4, Fraction(rng.randint(0, 1), 10), draw_history(rng, M)
        lo = max(0, tau - W)
        expected = compute_estimates(M, seen, range(lo, tau), 0.9)
        plan = run_planner(M[0], expected, eta)
        biased += plan["h"] != ["0", "0"]
        seen["actions"][t] = plan["pi"][seen["states"][t]]
        clock = {"M": M, "W": W, "tau": tau, "t": t}
        P_w = [[M[t].get_dense_row(s, a) for a in range(count)] for s, count in enumerate(M[t].action_counts)]
        D = brute_force.compute_diameter(M[t], returns=True)
        instance = clock | seen | plan | {"delta": "9/10", "eta": str(eta), "P_w": P_w, "D": str(D)}
        for name in "proposition_2", "eq_32", "lemma_4", "lemma_5":
            result = verify_entry(f"cheung_round.{name}", instance)
            verdicts[result.verdict] += 1
        assert_same_estimates(result.values, expected)
        assert (to_fraction(result.values["var_r"]), to_fraction(result.values["var_p"])) == compute_drift(
            M[lo:]
        )

        too_low = instance | {"rho": str(Fraction(plan["rho"]) - Fraction(2, 1000))}
        assert (
            verify_entry("cheung_round.eq_32", too_low).judgement.hypotheses["evi_optimistic"].status
            == "fails"
        )
        pair = {"states": seen["states"], "actions": seen["actions"], "s": 0, "a": 0}
        verdict = verify_entry("cheung_round.lemma_3", clock | pair).verdict
        assert verdict == ("holds" if expected[0, 0]["N"] else "vacuous")
    assert verdicts == {"holds": 24}
    assert biased


def test_the_region_statements():
    rng = random.Random(3)
    for T in 1, 2, 4, 8, 30, 150:
        M = draw_drifting_models(rng, T, rng.randint(2, 3))
        size, seen, t = M[0].size, draw_history(rng, M), T - 1
        act = [[rng.randrange(count) for _ in range(size)] for count in M[0].action_counts]
        zeta = min(get_row(model, s, act[s][y])[y] for model in M for s in range(size) for y in range(size))
        clock = {"M": M, "delta": "1/2", "W": T // 2, "tau": t * 3 // 4, "t": t}
        clock |= {"states": seen["states"], "actions": seen["actions"]}
        expected = compute_estimates(M, seen, range(max(0, t * 3 // 4 - T // 2), t), 0.5)
        for name in "proposition_4", "lemma_13", "visited_average":
            result = verify_entry(f"cheung_region.{name}", clock | {"act": act, "zeta": str(zeta)})
            assert result.verdict == "holds"
            assert_same_estimates(result.values, expected)
        verdict = verify_entry("cheung_region.unvisited_simplex", clock | {"s": 1, "a": 0}).verdict
        assert verdict == ("vacuous" if expected[1, 0]["N"] else "holds")
        hitting = {"M": M[0], "pi": [choices[0] for choices in act], "target": 0, "zeta": str(zeta)}
        assert verify_entry("cheung_region.hitting_time", hitting).verdict == "holds"


@pytest.mark.parametrize("name", ["proposition_4", "lemma_13"])
def test_the_region_is_decided_where_the_radius_meets_twice_zeta(name):
    """After 89 steps that never leave state 0, a row may leave with probability rad_p / 2 = 0.488."""
    stay = MDP.from_rows([[[1, 0]], [[0, 1]]], [[0], [0]])
    instance = {"M": [stay] * 90, "delta": "9/10", "W": 0, "tau": 0, "t": 89, "act": [[0, 0], [0, 0]]}
    instance |= {"states": [0] * 90, "actions": [0] * 89}
    for zeta, verdict in ("0.4879", "holds"), ("0.4881", "refuted"):
        assert (
            verify_entry(f"cheung_region.{name}", instance | {"zeta": zeta}, ["one_step"]).verdict == verdict
        )


def test_optimistic_travel_time_is_the_best_over_the_vertices():
    rng, context = random.Random(4), Context(find_witness)
    orders = [(2, 0, 1), (2, 1, 0)]
    for _ in range(20):
        model = draw_model(rng, [1, 2, 2])
        centres = [
            [model.get_dense_row(s, a) for a in range(count)] for s, count in enumerate(model.action_counts)
        ]
        radii = [[fmpq(rng.randint(1, 12), 8) for _ in state] for state in centres]
        rows = [
            [
                find_optimistic_row(centres[s][a], radii[s][a], h)
                for a in range(len(centres[s]))
                for h in orders
            ]
            for s in range(3)
        ]
        vertices = MDP.from_rows(rows, [[0] * len(state) for state in rows])
        expected = brute_force.optimise_over_policies(min, brute_force.compute_travel_time, vertices, 0)
        assert to_fractions(optimistic_travel_time(context, centres, radii, 0)) == expected


@pytest.mark.parametrize(
    ("centres", "radii", "target"),
    [([[[1]]], [[1]], 1), ([[[1]]], [[]], 0), ([[[2]]], [[1]], 0), ([[[1]]], [[0]], 0), ([[]], [[]], 0)],
)
def test_a_malformed_region_is_undefined(centres, radii, target):
    with pytest.raises(UndefinedError):
        optimistic_travel_time(Context(find_witness), centres, radii, target)


@pytest.mark.parametrize("change", [{"actions": [1]}, {"states": [1]}, {"states": []}, {"t": 2}, {"a": 1}])
def test_a_history_outside_its_type_is_bad_input(change):
    M = [MDP.from_rows([[[1]]], [[0]])] * 2
    instance = {"M": M, "W": 1, "tau": 1, "t": 1, "states": [0], "actions": [0], "s": 0, "a": 0}
    assert verify_entry("cheung_round.lemma_3", instance).verdict == "holds"
    with pytest.raises(InputError):
        verify_entry("cheung_round.lemma_3", instance | change)


def test_an_optimistic_row_that_is_not_a_distribution_fails_a_hypothesis():
    case = parse_toml((CASES / "cheung_round_eq_32.toml").read_text())
    for row in ([0, 0], [2, -1]):
        case["instance"]["P_opt"][0][0] = row
        result = verify_tables(case)
        assert (result.verdict, result.judgement.hypotheses["evi_member"].status) == ("vacuous", "fails")


@pytest.mark.parametrize("name", ["round_eq_32", "round_lemma_3", "region_proposition_4"])
def test_actions_may_outnumber_the_states(name):
    case = parse_toml((CASES / f"cheung_{name}.toml").read_text())
    case["instance"]["actions"] += [0] * 5
    assert verify_tables(case).agreement == "yes"
