"""Find the optimal gain by multichain policy iteration (Howard 1960; Puterman 1994, section 9.2)."""

from collections.abc import Sequence

from flint import fmpq

from exactcheck.kernel.gain import compute_choice_signs
from exactcheck.kernel.graph import find_strong_components
from exactcheck.models import MDP, Row
from exactcheck.models.rows import ONE, ZERO, compute_mean
from exactcheck.solvers.linear import solve_linear, solve_transient
lazy from exactcheck.solvers import gain_guess


def solve_equations(model: MDP, maximise: bool) -> tuple[list[fmpq], list[fmpq]]:
    """Return the optimal gain and a potential.

    An action changes only for a strictly better one. Then either the gain improves, or the recurrent classes
    are old ones, with their old potentials, and the potential improves. So no policy repeats.
    """
    better, best = (1, max) if maximise else (-1, min)
    if model.is_small:
        policy = [rewards.index(best(rewards)) for rewards in model.rewards]
    else:
        policy = gain_guess.guess_policy(model.arrays, maximise)
    while True:
        gain, potential = evaluate_chain(
            [rows[a] for rows, a in zip(model.rows, policy, strict=True)],
            [rewards[a] for rewards, a in zip(model.rewards, policy, strict=True)],
        )
        table = compute_choice_signs(model, gain, potential)
        improvable = [state for state, signs in enumerate(table) if better in signs]
        if not improvable:
            return gain, potential
        for state in improvable:
            rows, rewards = model.rows[state], model.rewards[state]
            policy[state] = best(
                (compute_mean(rows[a], gain), rewards[a] + compute_mean(rows[a], potential), a)
                for a, sign in enumerate(table[state])
                if sign == better
            )[2]


def evaluate_chain(rows: Sequence[Row], rewards: Sequence[fmpq]) -> tuple[list[fmpq], list[fmpq]]:
    """The gain g of a chain, and the h with g + h = r + P h that is 0 at the first state of each class."""
    gain, potential = [ZERO] * len(rows), [ZERO] * len(rows)
    transient, rates = [], []
    for component in find_strong_components([[t for t, _ in row] for row in rows]):
        index = {state: i for i, state in enumerate(component)}
        if any(t not in index for state in component for t, _ in rows[state]):
            transient += component
            continue
        # The first state's potential is 0, so its unknown holds the gain instead.
        equations = [
            [(0, ONE), *((index[t], -p) for t, p in ((state, -ONE), *rows[state]) if index[t])]
            for state in component
        ]
        class_rewards = [rewards[state] for state in component]
        rate, *relative = solve_linear(equations, class_rewards) if len(component) > 1 else class_rewards
        rates.append(rate)
        for state, value in zip(component, (ZERO, *relative), strict=True):
            gain[state], potential[state] = rate, value

    if transient:
        index = {state: i for i, state in enumerate(transient)}
        inner = [[(index[t], p) for t, p in rows[state] if t in index] for state in transient]
        if rates.count(rates[0]) == len(rates):
            gain = rates[:1] * len(rows)
        else:
            solution = solve_transient(inner, [compute_mean(rows[state], gain) for state in transient])
            gain = [solution[index[s]] if s in index else g for s, g in enumerate(gain)]
        constants = [rewards[s] - gain[s] + compute_mean(rows[s], potential) for s in transient]
        solution = solve_transient(inner, constants)
        potential = [solution[index[s]] if s in index else h for s, h in enumerate(potential)]
    return gain, potential
