"""Export a model as TOML, DOT or a networkx graph."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

lazy import networkx

from exactcheck.formats.writing import format_toml_lines, serialize_instance
from exactcheck.interop.values import to_fraction
from exactcheck.models import MDP, Policy
from exactcheck.runtime.output import write_file

type Labels = Mapping[str, Sequence[int]]
#: For each state, the number to show for each action.
type Actions = Sequence[Sequence[int]]


def write_if_requested(text: str, path: str | PathLike[str] | None) -> str:
    if path is not None:
        write_file(Path(path), text)
    return text


def format_toml(tables: Mapping[str, Any]) -> str:
    return "\n".join(format_toml_lines(tables)).lstrip() + "\n"


def format_model_toml(model: MDP, labels: Labels) -> str:
    tables = {"labels": {name: list(states) for name, states in labels.items()}} if labels else {}
    return format_toml({"instance": serialize_instance({"M": model}), **tables})


def _group_labels_by_state(model: MDP, labels: Labels) -> list[list[str]]:
    names: list[list[str]] = [[] for _ in range(model.size)]
    for name, states in labels.items():
        for state in states:
            names[state].append(name)
    return names


def format_dot(model: MDP, labels: Labels, actions: Actions, policy: Policy | None) -> str:
    """Draw states as circles and actions as points. An edge into a point shows the action and its reward."""
    lines = ["digraph MDP {", "  node [shape=circle];"]
    for state, names in enumerate(_group_labels_by_state(model, labels)):
        caption = "\\n".join(map(_escape_dot, [str(state), *names]))
        lines.append(f'  s{state} [label="{caption}"];')
        for action, row, reward in zip(actions[state], model.rows[state], model.rewards[state], strict=True):
            point = f"s{state}_a{action}"
            style = ", penwidth=3" if policy and actions[state][policy[state]] == action else ""
            lines.append(f"  {point} [shape=point];")
            lines.append(f'  s{state} -> {point} [label="a{action}: r = {reward}", arrowhead=none{style}];')
            lines += [f'  {point} -> s{successor} [label="{p}"{style}];' for successor, p in row]
    return "\n".join([*lines, "}\n"])


def _escape_dot(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return printable.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def build_graph(model: MDP, labels: Labels, actions: Actions) -> Any:
    graph = networkx.MultiDiGraph()
    graph.add_nodes_from(enumerate({"labels": names} for names in _group_labels_by_state(model, labels)))
    for state, choices in enumerate(model.rows):
        for action, row, reward in zip(actions[state], choices, model.rewards[state], strict=True):
            for t, p in row:
                graph.add_edge(state, t, action, probability=to_fraction(p), reward=to_fraction(reward))
    return graph
