"""Mutate certificates and witnesses at random, and validate those that are still accepted."""

import re
from contextlib import suppress
from fractions import Fraction

from flint import fmpq, fmpz

from exactcheck.errors import CertificateError, InputError, UndecidedError
from exactcheck.falsifier.scheduler import Budget
from exactcheck.falsifier.statements.search import SearchConstraints, search_case
from exactcheck.formats.certificates import compute_digest, read_witnesses
from exactcheck.kernel.diameter import DiameterResult
from exactcheck.kernel.equations import Solution
from exactcheck.kernel.gain import GainSolution
from exactcheck.kernel.linear_program import Optimum
from exactcheck.verifier.replay import check_certificate
from tests.support.statements import verify_tables

_REPLACEMENT_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    2,
    10**30,
    "1/2",
    "-1",
    "inf",
    "1/0",
    "holds",
    "refuted",
    [],
    {},
    [[]],
    0.5,
]
#: Soundness depends on the checks of these fields, so they get most of the mutations.
_WITNESS_FIELDS = ("witnesses", "witness", "proof", "lemmas", "cases")
_RATIONAL = re.compile(r"-?[0-9]+(/[1-9][0-9]*)?")
_SYMBOL = re.compile(r"[<>=!]=|[-+<>()\[\]]|\b[0-9]{1,9}\b")
_OPPOSITES = {"<=": "<", "<": ">", ">=": ">", ">": "<", "==": "!=", "!=": "==", "+": "-", "-": "+"}
_OPPOSITES |= {"(": "[", ")": "]", "[": "(", "]": ")"}
_SEARCH_TRIES = 300


class FalseCertificateError(AssertionError):
    """A false verdict, value or witness was accepted."""


def mutate_data(data, rng):
    """A copy of nested lists and dicts with one part changed, removed, repeated or moved."""
    data = data.tolist() if hasattr(data, "tolist") else data
    if isinstance(data, dict) and data and rng.random() < 0.97:
        key = rng.choice([*data, *(key for key in _WITNESS_FIELDS if data.get(key) for _ in range(8))])
        others = {other: part for other, part in data.items() if other != key}
        return others if rng.random() < 0.03 else data | {key: mutate_data(data[key], rng)}
    if isinstance(data, list | tuple) and data and rng.random() < 0.97:
        items, index = list(data), rng.randrange(len(data))
        change = rng.randrange(12)
        if change == 0:
            del items[index]
        elif change == 1:
            items.append(items[index])
        elif change == 2:
            rng.shuffle(items)
        else:
            items[index] = mutate_data(items[index], rng)
        return items
    if rng.random() < 0.8:
        if isinstance(data, int | fmpq | fmpz):
            return rng.choice([data + 1, data - 1, -data, 2 * data, 0 * data])
        if isinstance(data, str) and _RATIONAL.fullmatch(data) and len(data) < 1000:
            return str(Fraction(data) + rng.choice([1, -1, Fraction(1, 10**9)]))
        if isinstance(data, str) and (symbols := list(_SYMBOL.finditer(data))):
            symbol = rng.choice(symbols)
            other = _OPPOSITES.get(symbol[0]) or str(int(symbol[0]) + rng.choice([1, -1]))
            return data[: symbol.start()] + other + data[symbol.end() :]
    return rng.choice(_REPLACEMENT_VALUES)


def check_acceptance(certificate):
    """Whether `certificate` is accepted. If it is, a new verification must confirm its verdict and values.

    For a proof, a search must find no counterexample. It evaluates single instances and uses no proof rule.
    """
    try:
        replay = check_certificate(certificate)
    except CertificateError, InputError, UndecidedError:
        return False
    if replay.verdict == "proved":
        budget = Budget(tries=_SEARCH_TRIES, workers=0)
        if (
            replay.case.statement.claims
            and search_case(replay.case, budget, SearchConstraints()).counterexample
        ):
            raise FalseCertificateError("the proof of a false statement was accepted")
    elif verify_tables(replay.case).agreement != "yes":
        raise FalseCertificateError("a false verdict or value was accepted")
    return True


def collect_true_answers(witnesses):
    """From the `witnesses` of a context: each query and its answer, under its key in a certificate."""
    return {
        (query.kind, compute_digest(query)): (query, _get_unique_part(query.check_witness(witness)))
        for query, witness in witnesses.items()
    }


def require_true_answers(certificate, answers):
    """No witness of `certificate` may lead the kernel to another answer.

    `check` would reject such a certificate for its stated values, but those could be changed to match.
    """
    try:
        witnesses = read_witnesses(certificate)
    except InputError, KeyError:
        return
    for key in witnesses.keys() & answers.keys():
        query, expected = answers[key]
        with suppress(CertificateError):
            if _get_unique_part(query.check_witness(witnesses[key])) != expected:
                raise FalseCertificateError(f"a {query.kind} witness proves a wrong answer")


def _get_unique_part(answer):
    """An answer without the policy, point or potential, of which there may be several."""
    match answer:
        case Solution():
            return answer.values
        case GainSolution():
            return answer.gain
        case DiameterResult() | Optimum():
            return answer.value
    return answer
