"""Plot value iteration on a stochastic shortest-path problem. No verdict depends on the plot."""

from xml.etree.ElementTree import Element

from flint import fmpq

from exactcheck.language.signatures import to_rational
from exactcheck.language.vocabulary.averagers import fit
from exactcheck.language.vocabulary.shortest_paths import backup
from exactcheck.models import SSP, Averager
from exactcheck.numbers import format_decimal
from exactcheck.report.html.elements import Content, make_element, make_svg

_STEPS = 16
_LEFT, _TOP, _WIDTH, _HEIGHT = 64, 16, 440, 200


def plot_iterates(model: SSP, averager: Averager | None) -> Element:
    """Plot the first iterates of the backup from 0, each after the fit of `averager` if that is given."""
    iterates = [(fmpq(0),) * model.size]
    for _ in range(_STEPS):
        fitted = fit(averager, iterates[-1]) if averager else iterates[-1]
        iterates.append(tuple(map(to_rational, backup(model, fitted))))
    low, high = min(map(min, iterates)), max(map(max, iterates))

    def compute_y(value: fmpq) -> float:
        return _TOP + _HEIGHT * float((high - value) / (high - low or 1))

    def compute_x(step: int) -> float:
        return _LEFT + _WIDTH * step / _STEPS

    curves = []
    for state, values in enumerate(zip(*iterates, strict=True)):
        points = " ".join(f"{compute_x(k):.1f},{compute_y(x):.1f}" for k, x in enumerate(values))
        label = make_element("text", f"state {state}", x=compute_x(_STEPS) + 36, y=compute_y(values[-1]))
        curves.append(make_element("g", make_element("polyline", points=points), label, class_="curve"))
    ticks = (low, (low + high) / 2, high)
    bottom = _TOP + _HEIGHT
    axes: list[Content] = [
        make_element("path", d=f"M{_LEFT},{_TOP} V{bottom} H{_LEFT + _WIDTH}"),
        [make_element("text", format_decimal(x, 3), x=_LEFT - 28, y=compute_y(x)) for x in ticks],
        [make_element("text", str(k), x=compute_x(k), y=bottom + 14) for k in range(0, _STEPS + 1, 4)],
        make_element("text", "iteration", x=compute_x(_STEPS // 2), y=bottom + 32),
    ]
    return make_svg(_LEFT + _WIDTH + 76, bottom + 44, make_element("g", axes, class_="axis"), curves)
