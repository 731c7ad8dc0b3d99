"""Lean goals: run tactics on them, and evaluate their targets."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from exactcheck.errors import UndecidedError
from exactcheck.lean.frontend.evaluator import Evaluator
from exactcheck.lean.frontend.program import Program, Term
from exactcheck.lean.frontend.propositions import Proposition
from exactcheck.lean.frontend.server import LeanRequestError, LeanServer
from exactcheck.lean.frontend.values import Frame, Value
from exactcheck.lean.toolchain import STANDARD_AXIOMS
from exactcheck.runtime.deadline import Deadline

#: In thousands, as `maxHeartbeats` counts. A declaration gets 200,000 by default.
_TACTIC_HEARTBEATS = 60_000
#: Lean may finish a request this many seconds after the deadline. Then it is killed.
GRACE_SECONDS = 20
_SIMP_CALL = re.compile(r"(?P<name>simp|norm_num)(?: \[(?P<arguments>.*)\])?(?P<location>(?: at \*)?)")


@dataclass(frozen=True)
class Goal:
    goal_id: int
    #: The local variables and hypotheses, as `forall` and `implies` nodes. A name is None if inaccessible.
    context: tuple[Term, ...]
    local_names: tuple[str | None, ...]
    target: Term
    #: The head constant of the target, or of its operand if `is_negated`.
    head: str
    is_negated: bool
    #: Equal for goals that are syntactically equal.
    digest: str

    @property
    def operand(self) -> Term:
        """The target without its negation."""
        operand: Term = self.target[3][0] if self.is_negated else self.target
        return operand

    @property
    def frame(self) -> Frame:
        """The frame of a goal whose locals are all proofs."""
        return {binder[1]: None for binder in self.context if binder[0] == "implies"}

    def close_term(self, target: Term) -> Term:
        """Return `target` quantified over the local context."""
        for binder in reversed(self.context):
            target = [*binder, target]
        return target


@dataclass
class GoalSession:
    """The goals of one Lean environment."""

    server: LeanServer
    environment: int
    #: The optional lemmas and notations that the user's imports provide.
    lemmas: frozenset[str]
    deadline: Deadline
    program: Program = field(default_factory=Program)

    def send_request(self, command: str, **arguments: Any) -> dict[str, Any]:
        deadline = self.deadline.extend_by(GRACE_SECONDS)
        response = self.server.send_request(command, deadline, environment=self.environment, **arguments)
        if "definitions" in response:
            self.program.add_declarations(response)
        return response

    def append_text(self, text: str) -> GoalSession:
        """Elaborate commands after this environment's text, and return the session that follows them."""
        response = self.send_request("append", text=text)
        if response["errors"]:
            raise LeanRequestError(response["errors"][0]["text"])
        return replace(self, environment=response["environment"], program=Program())

    def create_goal(self, text: str) -> int:
        return int(self.send_request("create_goal", text=text)["goals"][0])

    def run_tactic(self, goal_id: int, tactic: str) -> list[int]:
        """Return the remaining goals, or raise `LeanRequestError`."""
        arguments = {
            "goal": goal_id,
            "text": tactic,
            "heartbeats": _TACTIC_HEARTBEATS,
            "axioms": STANDARD_AXIOMS,
        }
        return list(self.send_request("tactic", **arguments)["goals"])

    def try_tactic(self, goal_id: int, tactic: str) -> tuple[str, list[int]] | None:
        """Return the tactic and its remaining goals, or None if it fails.

        A `simp` call that uses a lemma proved by `sorry` is repeated without that lemma.
        """
        try:
            return tactic, self.run_tactic(goal_id, tactic)
        except LeanRequestError as error:
            lemma, call = re.fullmatch("(.*) is not proved", str(error)), _SIMP_CALL.fullmatch(tactic)
        if not (lemma and call) or f"-{lemma[1]}" in tactic:
            return None
        arguments = ", ".join(filter(None, (call["arguments"], f"-{lemma[1]}")))
        return self.try_tactic(goal_id, f"{call['name']} [{arguments}]{call['location']}")

    def read_goal(self, goal_id: int) -> Goal:
        response = self.send_request("goal", goal=goal_id)
        context, term = [], response["term"]
        for _ in response["locals"]:
            if term[0] not in ("forall", "implies"):
                raise LeanRequestError("the context of a goal has a local definition")
            context.append(term[:4])
            term = term[4]
        return Goal(
            goal_id,
            tuple(context),
            tuple(response["locals"]),
            term,
            response["head"],
            response["is_negated"],
            f"{len(context)} {response['hash']}",
        )

    def decide(self, build: Callable[[Evaluator], Proposition]) -> bool | None:
        """Return the truth value of a proposition, or None if it is undecided."""
        evaluator = Evaluator(self.program, is_heuristic=True)
        with suppress(UndecidedError):
            return evaluator.find_part([lambda: build(evaluator)], True) is not None
        return None

    def is_valid(self, goal: Goal, target: Term, bindings: dict[int, Value] | None = None) -> bool:
        """Whether `target` evaluates to true for all values of the locals of `goal`."""
        return bool(
            self.decide(lambda evaluator: evaluator.evaluate(goal.close_term(target), bindings or {}))
        )
