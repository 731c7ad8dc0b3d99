"""Apply the rules of `equations` to a small model, one choice at a time."""

from exactcheck.kernel import equations as rules
from exactcheck.kernel.equations import RANK_LIMIT, Equations, Solution
from exactcheck.kernel.query import Witness
from exactcheck.kernel.witness import read_integers, read_scaled, reject_witness, require
from exactcheck.models.rows import ONE, ZERO, compute_mean
from exactcheck.numbers import INF


def check_equations(equations: Equations, witness: Witness) -> Solution:
    model, maximise, targets, discount, reward, is_probability = equations
    size, discounted, avoids_targets = model.size, equations.is_discounted, equations.avoids_targets
    table, denominator = read_scaled(witness)
    if "index" in witness:
        table = [table[i] for i in read_integers(witness, "index", size, len(table))]
    require(len(table) == size, t"values has {len(table)} entries, not {size}")
    unit = ONE / denominator
    values = [unit * entry for entry in table]
    infinite = set(() if discounted or is_probability else read_integers(witness, "infinite", None, size))
    rank = [] if discounted else list(read_integers(witness, "rank", size, RANK_LIMIT))
    for state in infinite:
        rank[state] -= RANK_LIMIT
    for target in targets:
        if (given := INF if target in infinite else values[target]) != int(is_probability):
            reject_witness(t"a target has the value {given}, not {int(is_probability)}")
    if is_probability and min(values) < ZERO:
        reject_witness(t"the probability {min(values)} is negative")

    policy = [0] * size
    for state, rows in enumerate(model.rows):
        if state in targets:
            continue
        value, finite = values[state], state not in infinite
        needs_progress = not discounted and not (is_probability and not value)
        optimal = []
        for action, row in enumerate(rows):
            tight = not finite
            if finite:
                q = discount * compute_mean(row, values)
                q += model.rewards[state][action] if reward is None else reward
                to_infinite = bool(infinite) and any(t in infinite for t, _ in row)
                tight = not to_infinite and q == value
                if not tight and (to_infinite or q > value) == maximise:
                    rules.reject_better_action(state, action, INF if to_infinite else q, value)
            if needs_progress and (tight or finite == avoids_targets):
                ranks = [rank[t] for t, _ in row]
                if not (min(ranks) < rank[state] or (not finite and max(ranks) <= rank[state])):
                    if finite == avoids_targets:
                        rules.reject_ranks(state, action, rank[state], ranks)
                    continue
            if tight:
                optimal.append(action)
        if not optimal:
            rules.reject_unattained_value(state, value if finite else INF)
        policy[state] = optimal[0]
    return Solution(values, range(size), 1, infinite, policy)
