"""Mutate certificates, and confirm that `check` rejects each or that what it accepts is true.

    python -m benchmarks.tampering --mutations 10000

The certificates are those of the shipped cases, of models large enough for the array checkers, and of proofs.
Mutation N has seed N, so `--first N --mutations 1` reproduces a failure.
"""

import argparse
import json
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from random import Random
from typing import Any

from exactcheck.formats.cases import Case, list_case_files, load_case, read_case
from exactcheck.formats.certificates import Certificate
from exactcheck.language.context import Context
from exactcheck.prover.decision import prove_case
from exactcheck.solvers import find_witness
from exactcheck.verifier.verification import build_certificate
from tests.support.models import generate_mdp
from tests.support.proofs import make_case as make_proof_case
from tests.support.statements import CASES, verify_tables
from tests.support.tampering import check_acceptance, collect_true_answers, mutate_data, require_true_answers

OUTCOMES = ("rejected", "accepted and true", "failures")

_QUANTITIES = (
    "optimal_value(M, 9/10)",
    'reach_probability(M, [0], "min")',
    'reach_probability(M, [0], "max")',
    'total_reward(M, [0], "min")',
    'total_reward(M, [0], "max")',
    "travel_time(M, 0)",
    "diameter(M)",
    "return_diameter(M)",
    'optimal_gain(M, "min")',
    'optimal_gain(M, "max")',
    "policy_bias(M, [0 for s in states(M)])",
    "state_occupancy(M, [0 for s in states(M)], 1/2, 0)",
)
_MODELS_PER_QUANTITY = 4
#: Variables and a claim. Together, their proofs use every rule.
_THEOREMS = (
    ("p in [0, 1]", "p*(1 - p) <= 1/4"),
    ("x", "x^4 - 3*x + 3 > 0"),
    ("x", "exp(x) >= 1 + x"),
    ("x in (0, inf)", "log(x) <= x - 1"),
    ("x in (0, 1)", "1/(1 - x) > exp(x)"),
    ("x in [0, 1]", "exp(x) - x^2 - x < 11/10"),
    ("x in [0, inf)", "log(1 + x) >= 2*x/(2 + x)"),
    ("x in [0, inf); y in [0, inf)", "sqrt(x + y) <= sqrt(x) + sqrt(y)"),
    ("x in (0, 1); y in (0, 4)", "x^3 + y^3 - 3*x*y + 1 >= 0"),
    ("x; y", "(x*y - 1)^2 + x^2 > 0"),
    ("x in [0, 3]; n: nat in [1, 2]", "floor(x) < x + n"),
    ("g in [0, 1); M: mdp(1, 2)", "(1 - g)*optimal_value(M, g)[0] == max(M.r[0])"),
)


@dataclass(frozen=True)
class Original:
    """A valid certificate, and the true answers to its queries."""

    certificate: Certificate
    answers: dict[tuple[str, str], Any]


#: A name, and a factory for the case.
Subject = tuple[str, Callable[[], Case]]


def _make_large_case(quantity: str, seed: int) -> Case:
    rng = Random(f"{quantity} {seed}")
    model = generate_mdp(rng, rng.randint(13, 18), width=(2, 3, 3, 18)[seed % 4])
    return read_case(
        {"statement": {"given": {"M": "mdp"}, "let": {"result": quantity}}, "instance": {"M": model}}
    )


def list_subjects() -> dict[str, list[Subject]]:
    def list_files(*directories: str) -> list[Subject]:
        return [
            (file.stem, partial(load_case, file)) for x in directories for file in list_case_files(CASES / x)
        ]

    return {
        "shipped cases": list_files(".", "pitfalls"),
        "large models": [
            (f"{quantity} on model {seed}", partial(_make_large_case, quantity, seed))
            for seed in range(_MODELS_PER_QUANTITY)
            for quantity in _QUANTITIES
        ],
        "proofs": [
            *((parts[1], partial(make_proof_case, *parts)) for parts in _THEOREMS),
            *list_files("parametric"),
        ],
    }


def _build_original(make_case: Callable[[], Case], is_proof: bool) -> Original:
    if is_proof:
        context = Context(find_witness)
        certificate = prove_case(make_case(), context).proof
        if certificate is None:
            raise RuntimeError("the prover found no proof to mutate")
    else:
        verification = verify_tables(make_case())
        certificate, context = build_certificate(verification), verification.evaluator.context
    return Original(json.loads(json.dumps(certificate)), collect_true_answers(context.witnesses))


def _mutate_certificate(original: Certificate, rng: Random) -> Certificate:
    """Return a copy of `original` with one to three mutations."""
    certificate = original
    while certificate == original or not isinstance(certificate, dict):
        certificate = original
        if "proof" in original and rng.random() < 0.5:
            # Accepting any proof of a true statement is sound, so mutate the statement too.
            statement = {key: part for key, part in original["statement"].items() if key != "id"}
            key = rng.choice([key for key in ("given", "assume", "claim") if key in statement])
            certificate = original | {"statement": statement | {key: mutate_data(statement[key], rng)}}
        for _ in range(rng.choice([1, 1, 1, 2]) - (certificate is not original and rng.random() < 0.7)):
            certificate = mutate_data(certificate, rng)
    return certificate


def run_mutations(seeds: range) -> dict[str, Counter[str]]:
    """Count the outcomes by group. Seeds select groups, and certificates within a group, round-robin."""
    groups, get_original = list(list_subjects().items()), cache(_build_original)
    outcomes = {group: Counter[str]() for group, _ in groups}
    for seed in seeds:
        round_index, group_index = divmod(seed, len(groups))
        group, members = groups[group_index]
        name, make_case = members[round_index % len(members)]
        try:
            original = get_original(make_case, group == "proofs")
            certificate = _mutate_certificate(original.certificate, Random(seed))
            require_true_answers(certificate, original.answers)
            outcomes[group]["accepted and true" if check_acceptance(certificate) else "rejected"] += 1
        except Exception as error:
            outcomes[group]["failures"] += 1
            print(f"mutation {seed}, of {name}: {error!r:.300}", flush=True)
    return outcomes


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--mutations", type=int, default=10_000, help="the number of mutations (default: 10000)"
    )
    parser.add_argument("--first", type=int, default=0, help="the seed of the first mutation")
    options = parser.parse_args(argv)
    started = time.process_time()
    outcomes = run_mutations(range(options.first, options.first + options.mutations))
    for group, counts in outcomes.items():
        print(f"{group}: " + ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in OUTCOMES))
    print(f"{options.mutations:,} mutations in {time.process_time() - started:.0f} s of processor time")
    return int(any(counts["failures"] for counts in outcomes.values()))


if __name__ == "__main__":
    sys.exit(main())
