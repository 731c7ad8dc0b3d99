"""The `definition` of each built-in function agrees with its implementation."""

import random
import re
from itertools import product

import pytest

from exactcheck.errors import UndefinedError
from exactcheck.language.comparisons import are_equal
from exactcheck.language.definitions import unfold_call
from exactcheck.language.functions import FunctionRegistry
from tests.support.statements import verify_tables

REGISTRY = FunctionRegistry()
DEFINED = [f for name in REGISTRY.list_names() for f in REGISTRY.get_overloads(name) if f.definition]
#: Candidate arguments by parameter type. Ties and zeros are frequent.
VECTORS = ["[1/3, 2/3]", "[0, 1/1]", "[1/2, 1/2]", "[-2, 3/2]"]
MATRICES = ["[[2, 1], [1, 1/1]]", "[[1, 2], [3, 4/1]]", "[[1, 0], [0, 0/1]]"]
ARGUMENTS = {
    "bool": ["True", "False"],
    "list[bool]": ["[True, False, True]"],
    "nat": ["0", "1", "2", "5"],
    "int": ["-1", "0", "2", "9", "11"],
    "str": ["'min'", "'max'"],
    "policy": ["[0, 1]", "[1, 0]"],
    "list[rational_vector]": ["[[1/2, 1/2], [0, 1]]"],
    "list[vector]": ["[[1/2, 1/2], [0, 1]]"],
    "list[(real, real)]": ["[(3, 1/2), (-1, 1/4), (3, 1/4)]"],
    "mdp": ["M", "N"],
    "ssp": ["S"],
    "averager": ["F"],
    **dict.fromkeys(["real", "rational", "N", "T"], ("-3/2", "0", "1/2", "1/4")),
    **dict.fromkeys(["vector", "list[N]", "list[T]"], VECTORS),
    **dict.fromkeys(["matrix", "table[list[N]]", "list[list[T]]"], MATRICES),
}
CASE = {
    "statement": {"given": {"M": "mdp", "N": "mdp", "S": "ssp", "F": "averager"}},
    "instance": {
        "M": {"P": [[["1/2", "1/2"], [0, 1]], [[1, 0], ["1/3", "2/3"]]], "r": [[1, 0], [2, -1]]},
        "N": {"P": [[[1, 0], [1, 0]], [[0, 1], ["1/4", "3/4"]]], "r": [[1, 1], [0, 3]]},
        "S": {"P": [[["1/2", 0], [0, 1]], [[0, 0], ["1/4", "1/2"]]], "c": [[1, 2], [3, 1]]},
        "F": {"k": [1, 2], "b": ["1/2", 0], "B": [["1/2", 0], ["1/4", "3/4"]]},
    },
}


def list_calls(function):
    """List seeded calls of `function`, with and without its optional arguments."""
    parameters = function.declaration.partition("(")[2].rpartition(") ->")[0]
    options = [ARGUMENTS[name] for name in re.split(r"(?:^\*?|, )\w+: ", parameters)[1:]]
    counts = range(function.required_count, len(options) + 1)
    calls = [f"{function.name}({', '.join(x)})" for count in counts for x in product(*options[:count])]
    return random.Random(0).sample(calls, min(len(calls), 24))


@pytest.mark.parametrize("function", DEFINED, ids=lambda function: function.declaration)
def test_definition_equals_implementation(function):
    evaluator, compared_count = verify_tables(CASE).evaluator, 0
    for text in list_calls(function):
        call = evaluator.statement.parse_expression(text)
        if call.function is not function:
            continue
        try:
            expected = evaluator.evaluate(call, {})
        except UndefinedError:
            continue
        assert are_equal(evaluator.evaluate(unfold_call(call), {}), expected) is True, text
        compared_count += 1
    assert compared_count
