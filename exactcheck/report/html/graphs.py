"""Draw a model as a graph, in columns by layer."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from xml.etree.ElementTree import Element

from exactcheck.models import MDP, SSP
from exactcheck.models.rows import Rows
from exactcheck.numbers import format_decimal
from exactcheck.report.html.elements import make_element, make_svg
from exactcheck.solvers.attractors import compute_attractor

type Point = complex

MAX_STATES = 30
_RADIUS = 19
_COLUMN, _ROW, _MARGIN = 210, 170, 105
_MAX_LABELLED_EDGES = 40
_ACTION_COLOURS = ("#1b6ca8", "#b3590a", "#2a7f3f", "#8a3ffc", "#a1255f", "#5b6670")


def draw_model_graph(model: MDP | SSP, policy: Sequence[int] | None, marked: Collection[int]) -> Element:
    """Each action has a colour, those of `policy` are bold, and the `marked` states are red."""
    is_ssp = isinstance(model, SSP)
    rows = model.mdp.rows if isinstance(model, SSP) else model.rows
    # An SSP uses its attractor layers of the goal, and an MDP the graph distance to state 0.
    layers = compute_attractor(rows, [model.size if is_ssp else 0], every_action=is_ssp)
    columns: dict[int | None, list[int]] = defaultdict(list)
    for state, layer in enumerate(layers):
        columns[layer].append(state)
    order = sorted(columns, key=lambda layer: math.inf if layer is None else layer)
    row_count = max(map(len, columns.values()))
    positions: dict[int, Point] = {}
    for x, layer in enumerate(order):
        for y, state in enumerate(columns[layer]):
            row = y + (row_count - len(columns[layer])) / 2
            positions[state] = complex(_MARGIN + x * _COLUMN, _MARGIN + 20 + row * _ROW)
    captions = [
        make_element("text", f"layer {'∞' if k is None else k}", x=_MARGIN + x * _COLUMN, y=14, class_="axis")
        for x, k in enumerate(order)
    ]
    circles = [
        make_element(
            "g",
            make_element("circle", cx=point.real, cy=point.imag, r=_RADIUS),
            make_element("text", "goal" if state == model.size else str(state), x=point.real, y=point.imag),
            class_="state marked" if state in marked else "state",
        )
        for state, point in positions.items()
    ]
    width, height = 2 * _MARGIN + (len(order) - 1) * _COLUMN, 2 * _MARGIN + (row_count - 1) * _ROW
    edges = _draw_edges(rows[: model.size], positions, policy)
    return make_svg(width, height, captions, edges, circles)


def _draw_edges(rows: Rows, positions: dict[int, Point], policy: Sequence[int] | None) -> Iterator[Element]:
    edges = [(s, a, t, p) for s, choices in enumerate(rows) for a, row in enumerate(choices) for t, p in row]
    edge_counts: dict[tuple[int, int], int] = defaultdict(int)
    for state, action, successor, p in edges:
        edge_counts[state, successor] += 1
        rank = edge_counts[state, successor]
        path, middle, tip, direction = _compute_curve(positions[state], positions[successor], rank)
        arrow_corners = [tip - direction * complex(10, side) for side in (4, -4)]
        label = str(p) if len(str(p)) <= 7 else f"≈{format_decimal(p, 2)}"
        text = make_element("text", label, x=middle.real, y=middle.imag)
        yield make_element(
            "g",
            make_element("title", f"action {action}: {state} → {successor} with probability {label}"),
            make_element("path", d=path),
            make_element("polygon", points=" ".join(map(_format_point, (tip, *arrow_corners)))),
            text if len(edges) <= _MAX_LABELLED_EDGES else None,
            class_="edge chosen" if policy and policy[state] == action else "edge",
            color=_ACTION_COLOURS[action % len(_ACTION_COLOURS)],
        )


def _compute_curve(start: Point, end: Point, rank: int) -> tuple[str, Point, Point, Point]:
    """Return the path, midpoint, tip and final direction of the `rank`-th edge between two states."""
    if start == end:
        loop_size = 45 + 28 * min(rank, 3)
        controls = (start + loop_size * complex(-0.5, -1), start + loop_size * complex(0.5, -1))
    else:
        curvature = 0.16 * min(rank, 4) if abs(end - start) < 1.5 * _COLUMN else 0.1 + 0.08 * rank
        bend = (end - start) * 1j * curvature
        controls = (start + (end - start) / 4 + bend, end - (end - start) / 4 + bend)
    start_direction, direction = controls[0] - start, end - controls[1]
    first = start + _RADIUS * start_direction / abs(start_direction)
    tip = end - _RADIUS * direction / abs(direction)
    path = f"M{_format_point(first)} C{' '.join(map(_format_point, (*controls, tip)))}"
    return path, (first + tip + 3 * (controls[0] + controls[1])) / 8, tip, direction / abs(direction)


def _format_point(point: Point) -> str:
    return f"{point.real:.1f},{point.imag:.1f}"


def draw_action_legend(count: int) -> list[Element]:
    """Name each colour's actions. Colours repeat if there are more actions than colours."""
    colours = _ACTION_COLOURS[:count] if count > 1 else ()
    names = [", ".join(map(str, range(a, count, len(colours)))) for a in range(len(colours))]
    return [make_element("span", f" ■ action {names[a]}", style=f"color:{x}") for a, x in enumerate(colours)]
