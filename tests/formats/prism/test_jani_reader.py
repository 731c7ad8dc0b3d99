"""The constructs that only JANI has. `test_exploration.py` covers those that it shares with PRISM."""

import json
from fractions import Fraction
from random import Random

import pytest

import exactcheck as ec
from tests.support.guarded_commands import convert_to_jani, format_jani, generate_program


@pytest.fixture
def solve(tmp_path):
    def solve(document, query, **options):
        text = document if isinstance(document, str) else json.dumps(document)
        (path := tmp_path / "m.JANI").write_text(text, encoding="utf-8-sig")
        return ec.solve(path, query, **options).value

    return solve


def declare_variable(name, initial, kind="int", **fields):
    return {"name": name, "type": kind, "initial-value": initial, **fields}


def make_assignment(target, value, index=0):
    return {"ref": target, "value": convert_to_jani(value), "index": index}


def make_automaton(name, assignments, end=(), variables=(), **edge):
    """One edge from the location "start" to the location "end", which has the transient values `end`."""
    return {
        "name": name,
        "variables": list(variables),
        "locations": [{"name": "start"}, {"name": "end", "transient-values": list(end)}],
        "initial-locations": ["start"],
        "edges": [
            {"location": "start", "destinations": [{"location": "end", "assignments": assignments}], **edge}
        ],
    }


def make_document(variables, *automata, **fields):
    system = {"elements": [{"automaton": automaton["name"]} for automaton in automata]}
    if len(automata) > 1:
        system["syncs"] = [{"synchronise": ["go"] * len(automata)}]
    return {"type": "dtmc", "variables": variables, "automata": list(automata), "system": system, **fields}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (("floor", ("*", ("+", "x", 107), Fraction(29, 100))), 29),
        (("mod", "x", 3), 2),
        (("mod", ("^", "x", 35), 2), 1),
        (("trc", ("/", "x", 2)), -3),
        (("abs", "x"), 7),
        (("sgn", "x"), -1),
        (("log", ("-", 1, "x"), 2), 3),
        (("floor", ("*", 100, {"constant": "e"})), 271),
        (
            {"op": "call", "function": "twice", "args": [{"op": "call", "function": "twice", "args": ["N"]}]},
            20,
        ),
        (
            {
                "op": "aa",
                "exp": {"op": "ac", "var": "i", "length": "N", "exp": convert_to_jani(("*", "i", "x"))},
                "index": 4,
            },
            -28,
        ),
    ],
)
def test_expressions_are_exact(solve, expression, expected):
    twice = {"name": "twice", "parameters": [{"name": "x"}], "body": convert_to_jani(("+", "x", "x"))}
    document = make_document(
        [declare_variable("x", -7)],
        make_automaton("a", [make_assignment("x", expression)]),
        functions=[twice],
        constants=[{"name": "N", "type": "int"}],
    )
    assert solve(document, f"P=? [X x={expected}]", constants={"N": 5}) == 1


def test_assignment_levels_pass_a_value_through_a_transient_variable(solve):
    sender = make_automaton("a", [make_assignment("channel", 4)], action="go")
    local = [declare_variable("y", 0), declare_variable("early", 9)]
    assignments = [make_assignment("y", ("/", 8, "channel"), 1), make_assignment("early", "channel")]
    receiver = make_automaton("b", assignments, variables=local, action="go")
    document = make_document([declare_variable("channel", 0, transient=True)], sender, receiver)
    assert solve(document, "P=? [X b_y=2 & b_early=0 & channel=0]") == 1


def test_array_elements_are_assigned_simultaneously(solve):
    first, second = ({"op": "aa", "exp": "v", "index": index} for index in (0, 1))
    vector = declare_variable("v", {"op": "av", "elements": [1, 2]}, {"kind": "array", "base": "int"})
    assignments = [make_assignment(first, second), make_assignment(second, first)]
    assignments.append(make_assignment("x", ("+", ("*", 10, first), second), 1))
    document = make_document([vector, declare_variable("x", 0)], make_automaton("a", assignments))
    assert solve(document, "P=? [X x=21]") == 1


def test_transient_variables_are_labels_and_rewards(solve):
    variables = [
        declare_variable("done", False, "bool", transient=True),
        declare_variable("r", 0, "real", transient=True),
    ]
    end = [make_assignment("done", True), make_assignment("r", Fraction(1, 10))]
    document = make_document(variables, make_automaton("a", [make_assignment("r", 2)], end))
    assert solve(document, 'R=? [F "done"]') == solve(document, 'R{"r"}=? [F done]') == 2
    assert solve(document, "R=? [C<=4]") == Fraction(23, 10)


def test_initial_states_are_restricted(solve):
    variable = {"name": "x", "type": {"kind": "bounded", "base": "int", "lower-bound": 0, "upper-bound": 3}}
    document = make_document([variable], make_automaton("a", []))
    assert solve(document | {"restrict-initial": {"exp": convert_to_jani((">", "x", 1))}}, "P=? [F x=3]") == [
        0,
        1,
    ]


@pytest.mark.parametrize(
    ("automata", "message"),
    [
        (
            [make_automaton("a", [make_assignment("x", ("/", 1, "x"))])],
            r"automata\[0\].edges\[0\]: 1 / x at x=0 is undefined",
        ),
        ([make_automaton("a", [make_assignment("y", 1)])], r"edges\[0\]: 'y' is missing or is not declared"),
        ([make_automaton("a", [make_assignment("x", ("sin", 1))])], "the function 'sin' is not supported"),
        ([make_automaton("a", [], rate={"exp": 1})], "has no rate"),
        ([make_automaton("a", [], guard=True)], r"edges\[0\]: a value has the wrong JSON type"),
        ([make_automaton(x, [make_assignment("x", 1)], action="go") for x in "ab"], "x is assigned twice"),
        (
            [make_automaton("a", [make_assignment("x", "r")], [make_assignment("r", 2)])],
            "only a query may read r",
        ),
        ([make_automaton("a", [make_assignment("r", 2)])], "the reward r must have the initial value 0"),
    ],
)
def test_errors_give_the_file_and_the_element(solve, automata, message):
    document = make_document([declare_variable("x", 0), declare_variable("r", 1, transient=True)], *automata)
    with pytest.raises(ec.InputError, match=r"m\.JANI: .*" + message):
        solve(document, "R=? [C<=2]")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"type": }', ":2: not valid JSON"),
        ('{"type": "ma"}', ": MA models are not supported"),
        ("[" * 200_000, ": an expression is nested too deeply"),
    ],
    ids=["syntax", "type", "depth"],
)
def test_malformed_documents(solve, text, message):
    with pytest.raises(ec.InputError, match=r"m\.JANI" + message):
        solve(text, "P=? [F true]")


def test_mutated_documents_give_a_value_or_an_error_message(solve):
    rng, answered = Random(0), 0
    text = format_jani(generate_program(Random(1), depth=0))
    for _ in range(300):
        container = document = json.loads(text)
        while True:
            key = rng.choice(list(container) if isinstance(container, dict) else range(len(container)))
            if not (container[key] and isinstance(container[key], dict | list)) or rng.random() < 0.15:
                break
            container = container[key]
        container[key] = rng.choice(
            [None, [], {}, "", "x0", "l", "∧", True, 1, -0.5, [[]], {"op": "⇒", "exp": True}]
        )
        try:
            solve(document, "Rmax=? [C<=2]")
            answered += 1
        except ec.ExactcheckError:
            pass
    assert 10 < answered < 250
