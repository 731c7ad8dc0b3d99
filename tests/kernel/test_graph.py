"""Components, against reachability and against the choices that some policy repeats."""

import random

from exactcheck.kernel.graph import find_end_components, find_strong_components
from tests.support.brute_force import find_recurrent_choices
from tests.support.models import generate_mdp


def compute_reachable(successors):
    reach = [{s, *row} for s, row in enumerate(successors)]
    for _ in successors:
        reach = [seen.union(*(reach[t] for t in seen)) for seen in reach]
    return reach


def find_mutually_reachable(successors):
    reach = compute_reachable(successors)
    return sorted({tuple(t for t in sorted(seen) if s in reach[t]) for s, seen in enumerate(reach)})


def test_strong_components_come_after_those_that_they_reach():
    rng = random.Random(0)
    for _ in range(150):
        successors = [rng.sample(range(7), rng.randint(0, 2)) for _ in range(7)]
        components = find_strong_components(successors)
        assert sorted(map(tuple, components)) == find_mutually_reachable(successors)
        position = {s: i for i, part in enumerate(components) for s in part}
        assert all(position[t] <= position[s] for s, row in enumerate(successors) for t in row)


def test_end_components_avoid_the_given_states():
    rng = random.Random(1)
    for _ in range(120):
        model, avoiding = generate_mdp(rng, 5, 2, width=2), rng.sample(range(5), rng.randint(0, 1))
        recurrent = find_recurrent_choices(model, avoiding)
        successors = [[t for x, a in recurrent if x == s for t, _ in model.rows[s][a]] for s in range(5)]
        assert find_end_components(model.rows, avoiding) == [
            {s: sorted(a for x, a in recurrent if x == s) for s in part}
            for part in find_mutually_reachable(successors)
            if successors[part[0]]
        ]
