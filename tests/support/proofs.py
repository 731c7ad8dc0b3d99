"""Helpers for tests of `prove`."""

from exactcheck.formats.cases import read_case
from exactcheck.language.context import Context
from exactcheck.prover.decision import prove_case
from exactcheck.solvers import find_witness
from exactcheck.verifier.proofs.region import build_region
from exactcheck.verifier.proofs.signs import RELATIONS
from exactcheck.verifier.proofs.term_parser import parse_term


def make_case(given, claim, assume=None, instance=None, **tables):
    """`given` is like "x in [0, 1]; y; p: distribution(3)", where a bare name is any real."""
    types = {}
    for part in given.split(";"):
        name, colon, kind = part.strip().partition(": ")
        name, _, interval = name.partition(" ")
        types[name] = kind if colon else f"real {interval}"
    statement = {"given": types, "claim": {"claim": claim}, "assume": {"assumed": assume} if assume else {}}
    return read_case({"statement": statement | tables, "instance": instance or {}})


def run_prover(case, seconds=20):
    return prove_case(case, Context(find_witness), seconds)


def make_region(*facts):
    """Each fact is like "x - 1 <= 0"."""
    parts = (fact.rsplit(" ", 2) for fact in facts)
    return build_region((parse_term(term), RELATIONS[relation]) for term, relation, _ in parts)
