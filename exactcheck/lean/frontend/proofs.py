"""Tactic scripts as trees, and their source text."""

from collections.abc import Iterator
from dataclasses import dataclass

INDENT = "  "


@dataclass(frozen=True)
class Proof:
    tactic: str
    #: One proof for each goal that `tactic` leaves.
    children: tuple[Proof, ...] = ()
    #: For an unproved goal: its target as Lean displays it.
    open_goal: str | None = None

    def iterate_steps(self) -> Iterator[Proof]:
        yield self
        for child in self.children:
            yield from child.iterate_steps()

    @property
    def open_goals(self) -> list[str]:
        return [step.open_goal for step in self.iterate_steps() if step.open_goal is not None]

    def format_lines(self) -> list[str]:
        if len(self.children) == 1:
            return [self.tactic, *self.children[0].format_lines()]
        lines = [self.tactic]
        for child in self.children:
            first, *rest = child.format_lines()
            lines += [f"· {first}", *(INDENT + line for line in rest)]
        return lines


def format_block(heading: str, proof: Proof) -> list[str]:
    """Return `heading`, which ends in `by`, followed by the script."""
    lines = proof.format_lines()
    if len(lines) == 1 and len(heading) + len(lines[0]) < 90:
        return [f"{heading} {lines[0]}"]
    return [heading, *(INDENT + line for line in lines)]
