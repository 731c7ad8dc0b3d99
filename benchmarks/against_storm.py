"""Compare every kind of query on one larger model with Storm's exact mode, at every state."""

import tempfile
from fractions import Fraction
from math import inf
from pathlib import Path
from random import Random
from typing import Any

from flint import fmpq

import exactcheck
from benchmarks.findings import Findings
from benchmarks.jobs import add_stop_state, write_drn
from benchmarks.storm_worker import create_exact_environment
from tests.support.models import generate_mdp

#: Storm's long-run averages take seconds on larger models than this.
MAX_SIZE_FOR_AVERAGES = 25
QUERIES = (
    'P{}=? [F "goal"]',
    'P{}=? [!"bad" U "goal"]',
    'P{}=? [G !"bad" | "goal"]',
    'P{}=? [X "goal" | "bad"]',
    'P{}=? [!"bad" U<=7 "goal"]',
    'R{}=? [F "goal" | "bad"]',
    "R{}=? [C<=5]",
    'T{}=? [F "goal"]',
)
AVERAGES = ("R{}=? [LRA]", 'LRA{}=? ["goal"]')


def _query_storm(path: Path, queries: list[str]) -> list[list[Any]]:
    import stormpy

    stormpy.developer.set_log_level(stormpy.developer.LogLevel.OFF)
    model, environment = (
        stormpy.build_model_from_drn[stormpy.Rational](path),
        create_exact_environment("default"),
    )
    results = [
        stormpy.model_checking(model, stormpy.parse_property(x), environment=environment) for x in queries
    ]
    texts = [[str(result.get_value(state)) for state in range(model.nr_states)] for result in results]
    return [[inf if text == "inf" else Fraction(text) for text in row] for row in texts]


def compare_model(seed: int, findings: Findings) -> None:
    rng = Random(seed)
    size = rng.choice((rng.randint(5, 25), rng.randint(13, 60), rng.randint(13, 150)))
    model = generate_mdp(rng, size, rng.randint(1, 4), width=rng.randint(2, 5))
    states = list(range(size))
    labels = {
        "init": states,
        **{name: rng.sample(states, rng.choice((1, 1, 2, 4))) for name in ("goal", "bad")},
    }
    templates = QUERIES + AVERAGES * (size <= MAX_SIZE_FOR_AVERAGES)
    queries = [template.format(direction) for template in templates for direction in ("min", "max")]
    discount = rng.choice((fmpq(1, 2), fmpq(9, 10), fmpq(999, 1000)))
    with tempfile.TemporaryDirectory() as directory:
        path = write_drn(Path(directory, "model.drn"), model, labels)
        expected = dict(zip(queries, _query_storm(path, queries), strict=True))
        other_path = write_drn(
            Path(directory, "other.drn"), add_stop_state(model, discount), {"stop": [size]}
        )
        for direction in ("min", "max"):
            (values,) = _query_storm(other_path, [f'R{direction}=? [F "stop"]'])
            expected[f"R{direction}=? [Cdiscount={discount}]"] = values[:size]
        write_drn(other_path, model, {f"s{state}": [state] for state in states})
        if size <= MAX_SIZE_FOR_AVERAGES:
            expected["diameter(M)"] = max(
                map(max, _query_storm(other_path, [f'Tmin=? [F "s{s}"]' for s in states]))
            )
            expected["gain(M)"] = max(expected["Rmax=? [LRA]"])
        for query, reference in expected.items():
            solution = exactcheck.solve(path, query)
            findings.compare_values(query.partition("discount")[0], solution.value, reference)
            findings.replay_certificate(solution.certificate())
