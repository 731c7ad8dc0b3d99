"""Turn a counterexample into the text of a disproof, and have Lean check it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from exactcheck.errors import UndecidedError
from exactcheck.lean.frontend.adapter import LeanEvaluation, Role
from exactcheck.lean.frontend.goals import GoalSession
from exactcheck.lean.frontend.printing import HOLE, parenthesize
from exactcheck.lean.frontend.proof_search import VECTOR_NOTATION, ProofSearch
from exactcheck.lean.frontend.proofs import INDENT, Proof, format_block
from exactcheck.lean.frontend.server import LeanRequestError
from exactcheck.lean.frontend.values import FinType, Scalar, Simple
from exactcheck.lean.toolchain import STANDARD_AXIOMS

_RAISED_HEARTBEATS = "set_option maxHeartbeats 2000000 in"


@dataclass(frozen=True)
class Target:
    """A statement of the user's file."""

    name: str
    drop: tuple[str, ...]
    disproof_name: str
    #: Source text that elaborates to the statement.
    text: str
    #: The index of the environment at the end of the user's file.
    environment: int
    #: Whether the goal is to derive `False` from the hypotheses, in place of the statement's negation.
    is_vacuity: bool = False


class Disproof(NamedTuple):
    name: str
    #: The declarations to append to the user's file.
    text: str
    open_goals: list[str]
    axioms: list[str]
    #: The user's declarations with `sorry` that the disproof refers to.
    unproved: list[str]

    @property
    def is_accepted(self) -> bool:
        return set(self.axioms) <= set(STANDARD_AXIOMS)


def format_instance(evaluation: LeanEvaluation, has_vector_notation: bool) -> dict[str, str]:
    """Return the Lean term of each variable and type binder, by name."""
    problem, terms = evaluation.front_end.problem, {}
    names = {binder.variable_id: binder.name for binder in problem.binders}
    for binder in problem.binders:
        if binder.role is Role.VARIABLE and (variable := binder.variable_id) is not None:
            texts = evaluation.format_variable(variable, has_vector_notation)
            if equation := problem.equations.get(variable):
                initial = "".join(f", {binder.name} {index} = {text}" for index, text in enumerate(texts))
                texts = [f"(defined by {names[equation.hypothesis_id]}{initial})"]
            terms[binder.name] = texts[0]
        elif binder.size_ids:
            type_ = evaluation.evaluator.evaluate(binder.type, evaluation.get_frame(binder.size_ids))
            terms[binder.name] = f"Fin {type_.size}"
        elif binder.role in (Role.TYPE, Role.FIXED):
            terms[binder.name] = binder.text
    return terms


def _make_identifier(name: str) -> str:
    """Return `name` as one accessible name component."""
    name = name.replace("✝", "'")
    return name if re.fullmatch(r"«[^«»]*»|[^«».]+", name) else f"«{re.sub('[«»]', '', name)}»"


class DisproofWriter:
    def __init__(self, session: GoalSession, target: Target) -> None:
        self._session, self._target = session, target
        self._declarations: list[str] = []
        self._open_goals: list[str] = []

    def write_disproof(self, evaluation: LeanEvaluation) -> Disproof:
        """Raises `UndecidedError` if Lean rejects even the text with `sorry` for the open goals."""
        try:
            return self._write_declarations(evaluation)
        except LeanRequestError as error:
            raise UndecidedError(f"Lean rejected the counterexample's terms: {error}") from None

    def write_vacuity_proof(self) -> Disproof | None:
        """Return a complete proof that the hypotheses imply `False`, or None."""
        target = self._target
        text = self._session.send_request("format_vacuity", name=target.name, drop=target.drop)["text"]
        if text is None or (proof := self._prove_goals([self._session.create_goal(text)])[0]).open_goals:
            return None
        return self._audit_theorem(
            "\n".join(format_block(f"theorem {target.disproof_name} : {text} := by", proof))
        )

    def _write_declarations(self, evaluation: LeanEvaluation) -> Disproof:
        terms = format_instance(evaluation, VECTOR_NOTATION in self._session.lemmas)
        binders = evaluation.front_end.problem.binders
        arguments = self._declare_arguments(evaluation, terms)
        application = " ".join(["@statement", *arguments])
        opening = f"refine mt (fun statement => {application}) {HOLE}" if arguments else "skip"
        goals = self._session.run_tactic(self._session.create_goal(f"¬ {self._target.text}"), opening)
        # The hypotheses' goals have the statement in their context, where automation could find it.
        goals[:-1] = [self._session.run_tactic(goal, "clear statement")[0] for goal in goals[:-1]]
        statements = [self._session.send_request("format_goal", goal=goal)["text"] for goal in goals]
        proofs = self._prove_goals(goals)
        hypotheses = [_make_identifier(x.name) for x in binders if x.role is Role.HYPOTHESIS]
        bullets = Proof(opening, (*(Proof("clear statement", (x,)) for x in proofs[:-1]), proofs[-1]))
        layouts = [bullets.format_lines() if arguments else proofs[0].format_lines()]
        if arguments and all(statements) and len(goals) == len(hypotheses) + 1:
            layouts.insert(
                0,
                _format_haves(
                    dict(
                        zip(
                            [*hypotheses, "conclusion_fails"],
                            zip(statements, proofs, strict=True),
                            strict=False,
                        )
                    ),
                    arguments,
                ),
            )
        return self._check_layouts(layouts)

    def _prove_goals(self, goal_ids: list[int]) -> list[Proof]:
        proofs = [ProofSearch(self._session).prove_goal(goal_id) for goal_id in goal_ids]
        self._open_goals += [goal for proof in proofs for goal in proof.open_goals]
        return proofs

    def _declare_arguments(self, evaluation: LeanEvaluation, terms: Mapping[str, str]) -> list[str]:
        """Return the argument for each binder, after declaring those that are not plain numbers or types."""
        problem = evaluation.front_end.problem
        arguments = [HOLE if x.role is Role.HYPOTHESIS else "_" for x in problem.binders]
        #: By variable id. A variable that an equation defines waits for the parameters of that equation.
        declared = {x: str(evaluation.get_value(x)) for binder in problem.binders for x in binder.size_ids}
        pending = [
            (index, x)
            for index, x in enumerate(problem.binders)
            if x.role not in (Role.HYPOTHESIS, Role.INSTANCE)
        ]
        while pending:
            index, binder = next(
                item
                for item in pending
                if all(
                    declared.keys() >= {*equation.parameter_ids}
                    for equation in problem.equations.values()
                    if equation.variable_id == item[1].variable_id
                )
            )
            pending.remove((index, binder))
            variable, term = binder.variable_id, terms[binder.name]
            if variable is None or isinstance(evaluation.get_type(variable), Scalar | FinType | Simple):
                arguments[index] = parenthesize(term)
            else:
                name = f"{self._target.disproof_name}.{_make_identifier(binder.name)}"
                waiting = {position for position, _ in pending}
                earlier = (
                    "sorry" if x == HOLE or k in waiting else x for k, x in enumerate(arguments[:index])
                )
                rest = f"fun statement : {self._target.text} => type_of% (@statement {' '.join(earlier)})"
                type_text = self._format_term("format_binder_type", f"({rest}) sorry")
                heading = f"noncomputable def {name} : {type_text}"
                if equation := problem.equations.get(variable):
                    parameters = " ".join(declared[x] for x in equation.parameter_ids)
                    step = self._format_term("format_application", f"({equation.text}) {parameters}")
                    initial = evaluation.format_variable(variable, VECTOR_NOTATION in self._session.lemmas)
                    self._declare(
                        _format_recurrence(heading, name, initial, step)
                        if initial
                        else [f"{heading} :=", INDENT + step]
                    )
                else:
                    self._declare(self._format_definition(heading, type_text, term))
                arguments[index] = name
            if variable is not None:
                declared[variable] = arguments[index]
        return arguments

    def _format_term(self, command: str, text: str) -> str:
        if (formatted := self._session.send_request(command, text=text)["text"]) is None:
            raise LeanRequestError(f"it cannot print {text} as source text")
        return str(formatted)

    def _format_definition(self, heading: str, type_text: str, term: str) -> list[str]:
        if HOLE not in term:
            return [f"{heading} :=", INDENT + term]
        goals = self._session.run_tactic(self._session.create_goal(type_text), f"refine {term}")
        return format_block(f"{heading} := by", Proof(f"refine {term}", tuple(self._prove_goals(goals))))

    def _declare(self, lines: list[str]) -> None:
        self._declarations.append("\n".join(lines))
        self._session = self._session.append_text(self._declarations[-1])

    def _check_layouts(self, layouts: list[list[str]]) -> Disproof:
        """Elaborate the theorem afresh in each layout, and audit the first that Lean accepts."""
        heading = f"theorem {self._target.disproof_name} : ¬ {self._target.text} := by"
        texts = ["\n".join([heading, *(INDENT + line for line in lines)]) for lines in layouts]
        *others, last = [*texts, f"{_RAISED_HEARTBEATS}\n{texts[-1]}"]
        for text in others:
            try:
                return self._audit_theorem(text)
            except LeanRequestError:
                continue
        return self._audit_theorem(last)

    def _audit_theorem(self, text: str) -> Disproof:
        disproof = check_disproof(self._session, self._target, text)
        return disproof._replace(
            text="\n\n".join([*self._declarations, text]) + "\n", open_goals=self._open_goals
        )


def check_disproof(session: GoalSession, target: Target, text: str) -> Disproof:
    """Elaborate `text`, and raise `LeanRequestError` unless it declares the theorem of `target`."""
    audit = session.append_text(text).send_request(
        "audit",
        source_environment=target.environment,
        name=target.name,
        drop=target.drop,
        disproof=target.disproof_name,
        is_vacuity=target.is_vacuity,
    )
    unproved = [name for name in audit["unproved"] if not name.startswith(target.disproof_name)]
    return Disproof(target.disproof_name, text, [], audit["axioms"], unproved)


def _format_recurrence(heading: str, name: str, initial: list[str], step: str) -> list[str]:
    previous = " ".join(f"({name} {f'(n + {offset})' if offset else 'n'})" for offset in range(len(initial)))
    cases = [
        *(f"| {index} => {term}" for index, term in enumerate(initial)),
        f"| n + {len(initial)} => ({step}) n {previous}",
    ]
    return [heading, *(INDENT + case for case in cases)]


def _format_haves(facts: Mapping[str, tuple[str, Proof]], arguments: list[str]) -> list[str]:
    """`facts` has the statement and proof of each hypothesis, and last of the conclusion's negation."""
    lines = [
        line
        for name, (text, proof) in facts.items()
        for line in format_block(f"have {name} : {text} := by", proof)
    ]
    names = iter(facts)
    application = " ".join(next(names) if argument == HOLE else argument for argument in arguments)
    return [*lines, f"exact fun statement => {next(names, 'conclusion_fails')} (@statement {application})"]
