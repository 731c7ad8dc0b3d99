"""Each rule accepts a valid step, and rejects a step that violates one of its side conditions."""

import pytest

from exactcheck.errors import CertificateError
from exactcheck.verifier.proofs.region import UnknownSignError
from exactcheck.verifier.proofs.rules import derive_signs
from exactcheck.verifier.proofs.signs import RELATIONS
from exactcheck.verifier.proofs.term_parser import parse_term
from tests.support.proofs import make_region

EVIDENT = {"rule": "evident"}


def make_monotone(anchor, *within, upwards=True):
    ends = {"from": anchor, "upwards": upwards, "within": list(within)}
    return {"rule": "monotone", "variable": "x", **ends, "start": EVIDENT, "slope": EVIDENT}


def make_cells(inside, *using):
    return {"rule": "cells", "order": ["x", "y"], "inside": inside, "using": list(using)}


def make_apply(function, left):
    return {"rule": "apply", "function": function, "left": left, "then": EVIDENT}


def make_substitute(value, **where):
    return {"rule": "substitute", "variable": "x", "value": value, "where": where, "then": EVIDENT}


def make_sum(*parts):
    return {"rule": "sum", "parts": [{"factors": part} for part in parts], "rest": EVIDENT}


def make_split(on, *relations):
    return {"rule": "split", "on": on, "cases": dict.fromkeys(relations, EVIDENT)}


def is_accepted(facts, goal, proof):
    text, relation, _ = goal.rsplit(" ", 2)
    try:
        return derive_signs(make_region(*facts), parse_term(text), proof) <= RELATIONS[relation]
    except CertificateError, UnknownSignError:
        return False


VALID_STEPS = [
    (["x >= 0"], "exp(x) - 1 - x >= 0", make_monotone("0")),
    (["x > 0"], "exp(x) - 1 - x > 0", make_monotone("0")),
    (["x - y >= 0", "y - z >= 0"], "x - z + w^2 >= 0", make_sum(["x - y"], ["y - z"], ["w", "w"])),
    ([], "x^4*y^2 + x^2*y^4 - 3*x^2*y^2 + 1 >= 0", make_cells(["0", "0"])),
    (["2 - x^4 - y^4 >= 0"], "2 - x - y >= 0", make_cells(["0", "0"], "2 - x^4 - y^4")),
    (["x^2 - 2 == 0"], "x^3 - 3 < 0", {"rule": "roots", "using": ["x^2 - 2"]}),
    (["x >= 0", "y >= 0"], "x + y - 2*sqrt(x)*sqrt(y) >= 0", make_apply("square", "x + y")),
    (["x > 0"], "2*log(x + 1) - log(4*x) >= 0", make_apply("exp", "2*log(x + 1)")),
    (["x - y == 0"], "exp(x) - exp(y) == 0", make_substitute("y")),
    (["x >= 0"], "x - 2*sqrt(x) + 1 >= 0", make_substitute("t^2", t="sqrt(x)")),
    (["x > 0"], "x - 1 - log(x) >= 0", {"rule": "tangent", "at": "log(x)"}),
    (["x - 2/3 >= 0", "x - 7/10 <= 0"], "exp(x) - 2*x - 3/5 > 0", {"rule": "enclosure"}),
    (["x >= 0", "x - 1 <= 0"], "x^2 - x + 1/3 > 0", make_split("x - 1/2", "<=", ">")),
]

#: Every goal here is false.
INVALID_STEPS = {
    "a pole on the segment": (["x - 2 >= 0"], "1/(1 - x) >= 0", make_monotone("0")),
    "a pole at the anchor": (["x > 0"], "log(x) >= 0", make_monotone("0")),
    "a fact that fails on the segment": (["x - 2 >= 0"], "x^2 - 4*x + 1 >= 0", make_monotone("0")),
    "an anchor on the wrong side": (["x <= 0"], "exp(x) - 1 + x >= 0", make_monotone("0")),
    "an endpoint that is not a bound": (["x >= 0"], "2*x - exp(x) + 1 >= 0", make_monotone("0", "1/2")),
    "an endpoint that depends on x": (["x >= 0"], "2*x - exp(x) + 1 >= 0", make_monotone("0", "x")),
    "a segment of length 0": (["x - y == 0"], "exp(x) - 2 - y^2 > 0", make_monotone("y", "y")),
    "strictness at the anchor": (["x >= 0"], "exp(x) - 1 - x > 0", make_monotone("0")),
    "a weak fact without interior": (
        ["x^2 + y^2 <= 0"],
        "x + y - 1 >= 0",
        make_cells(["0", "0"], "x^2 + y^2"),
    ),
    "an isolated point": (
        ["x^3 - x^2 - y^2 >= 0"],
        "2*x - 1 >= 0",
        make_cells(["2", "0"], "x^3 - x^2 - y^2"),
    ),
    "a degenerate box": (["x >= 0", "x <= 0"], "x + y^2 - 1 >= 0", make_cells(["0", "0"])),
    "an equation": (["x - y == 0"], "x + y >= 0", make_cells(["0", "0"], "x - y")),
    "a zero between the cells": ([], "(x - 1)^2 + (y - 1)^2 > 0", make_cells(["0", "0"])),
    "variables in another order": (
        ["x < 0", "y > 0"],
        "x - y >= 0",
        make_cells(["0", "0"]) | {"order": ["y", "x"]},
    ),
    "a missing variable": ([], "x^2 + y^2 + z >= 0", make_cells(["0", "0"])),
    "a double root": ([], "(x^2 - 2)^2 > 0", {"rule": "roots", "using": []}),
    "a root at the endpoint": (["x >= 0", "x - 1 <= 0"], "x^3 + x - 2 < 0", {"rule": "roots", "using": []}),
    "squaring a negative": (["x + 2 <= 0"], "x - 1 >= 0", make_apply("square", "x")),
    "the log of a negative": (["x + 2 <= 0"], "x + 1 >= 0", make_apply("log", "x")),
    "a value that is not equal": (["x - y >= 0"], "y - x >= 0", make_substitute("y")),
    "a name in use": (["y - 5 > 0"], "x - 5 > 0", make_substitute("y", y="x")),
    "the wrong branch": ([], "x >= 0", make_substitute("t", t="sqrt(x^2)")),
    "another tangent": ([], "exp(x) - 1 - 2*x >= 0", {"rule": "tangent", "at": "x"}),
    "a strict tangent": ([], "exp(x) - 1 - x > 0", {"rule": "tangent", "at": "x"}),
    "a pole in the box": (["x + 1 >= 0", "x - 2 <= 0", "x != 0"], "1/x + 1000 > 0", {"rule": "enclosure"}),
    "a part that is undefined": (["x <= 0"], "x >= 0", make_sum(["sqrt(x)", "sqrt(x)"])),
    "a sum that is not the term": ([], "x^2 - 1 >= 0", make_sum(["x", "x"])),
    "a gap of one point": ([], "x^2 > 0", make_split("x", "<", ">")),
    "a split on an undefined term": ([], "x^2 > 0", make_split("1/x", "<", ">")),
    "a region that is not empty": (["x > 0"], "x - 1 > 0", {"rule": "empty"}),
    "a lemma without proof": (
        [],
        "x > 0",
        {"rule": "have", "lemmas": [{"term": "x", "is": ">", "proof": EVIDENT}], "then": EVIDENT},
    ),
    "an unknown rule": ([], "x > 0", {"rule": "trust"}),
}


@pytest.mark.parametrize(("facts", "goal", "proof"), VALID_STEPS, ids=[goal for _, goal, _ in VALID_STEPS])
def test_valid_step_is_accepted_and_needed(facts, goal, proof):
    assert is_accepted(facts, goal, proof)
    assert not is_accepted(facts, goal, EVIDENT)


@pytest.mark.parametrize("description", INVALID_STEPS)
def test_false_goal_is_not_accepted(description):
    assert not is_accepted(*INVALID_STEPS[description])
