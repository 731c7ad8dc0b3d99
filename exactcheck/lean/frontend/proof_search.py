"""Search for a tactic proof of a true goal.

The evaluator chooses the logical steps: the true disjunct, the false conjunct, each witness. After each
tactic the goal is exported and evaluated again, so the search does not depend on the form that `simp` leaves.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import combinations, permutations
from typing import NamedTuple

from exactcheck.errors import EvaluationError
from exactcheck.lean.frontend.enumeration import find_values, list_samples
from exactcheck.lean.frontend.evaluator import Evaluator
from exactcheck.lean.frontend.goals import Goal, GoalSession
from exactcheck.lean.frontend.printing import ValuePrinter, parenthesize
from exactcheck.lean.frontend.program import Term, find_variables
from exactcheck.lean.frontend.proofs import Proof
from exactcheck.lean.frontend.rules import RULES
from exactcheck.lean.frontend.server import LeanRequestError
from exactcheck.lean.frontend.subterms import iterate_reductions, iterate_subterm_steps
from exactcheck.lean.frontend.values import Scalar, Type, Value

VECTOR_NOTATION = "Matrix.vecCons"
_QUANTIFIER_LEMMAS = ("Fin.forall_fin_succ", "Fin.exists_fin_succ")
_FUNCTION_LEMMAS = ("Fin.forall_fin_succ_pi", "Fin.exists_fin_succ_pi", "Fin.forall_fin_zero_pi")
#: The constants whose presence the search needs to know, besides the lemmas of the rules.
OPTIONAL_CONSTANTS = (VECTOR_NOTATION, "sq_nonneg", *_QUANTIFIER_LEMMAS, *_FUNCTION_LEMMAS)

_MAX_DEPTH = 60
_MAX_CASE_COUNT = 16
#: In subterms. A larger goal is taken apart before `simp` is tried.
_MAX_SIMPLIFIED_SIZE = 500
_MAX_HINT_VARIABLES = 4
#: The variable id of a proposed witness. The exporter's ids are nonnegative.
_WITNESS_ID = -1
_REAL_TYPES = ("Real", "NNReal", "ENNReal", "EReal")


class Step(NamedTuple):
    tactic: str
    #: Whether the tactic counts only if it leaves no goal.
    is_terminal: bool = False


class ProofSearch:
    def __init__(self, session: GoalSession) -> None:
        self._session = session
        #: The goals that are being proved or have failed, by digest.
        self._visited: set[str] = set()

    def prove_goal(self, goal_id: int, depth: int = 0) -> Proof:
        """Return a complete proof, or else the first partial one, with `sorry` for its open goals."""
        partial_proof, try_tactic = None, cache(partial(self._session.try_tactic, goal_id))
        with suppress(LeanRequestError):
            goal = self._session.read_goal(goal_id)
            is_new = goal.digest not in self._visited and depth < _MAX_DEPTH
            self._visited.add(goal.digest)
            for step in self._iterate_steps(goal) if is_new else ():
                if self._session.deadline.is_expired:
                    break
                outcome = try_tactic(step.tactic)
                if outcome is None or (outcome[1] and step.is_terminal):
                    continue
                tactic, subgoals = outcome
                proof = Proof(
                    tactic, self._prove_subgoals(subgoals, depth, stops_early=partial_proof is not None)
                )
                if not proof.open_goals:
                    self._visited.remove(goal.digest)
                    return proof
                partial_proof = partial_proof or proof
        return partial_proof or self._leave_open(goal_id)

    def _prove_subgoals(self, goal_ids: list[int], depth: int, stops_early: bool) -> tuple[Proof, ...]:
        proofs = []
        for goal_id in goal_ids:
            proofs.append(self.prove_goal(goal_id, depth + 1))
            if stops_early and proofs[-1].open_goals:
                break
        return tuple(proofs)

    def _leave_open(self, goal_id: int) -> Proof:
        texts = self._session.send_request("format_goal", goal=goal_id)
        tactic = f"exact (sorry : {texts['text']})" if texts["text"] else "sorry"
        return Proof(tactic, open_goal=texts["display"])

    def _iterate_steps(self, goal: Goal) -> Iterator[Step]:
        is_closed = find_variables(goal.target).isdisjoint(x[1] for x in goal.context if x[0] == "forall")
        if is_closed and self._decide_closed(goal, goal.target) is not False:
            return self._iterate_closed_steps(goal)
        return self._iterate_open_steps(goal)

    def _decide_closed(self, goal: Goal, term: Term) -> bool | None:
        return self._session.decide(lambda evaluator: evaluator.evaluate(term, goal.frame))

    def _iterate_closed_steps(self, goal: Goal) -> Iterator[Step]:
        """Steps for a goal whose target mentions no local variable."""
        nodes = list(self._session.program.iterate_reachable(goal.target))
        is_selection = (goal.is_negated and goal.head in ("And", "∀", "Iff", "List.TFAE")) or (
            not goal.is_negated and goal.head in ("Or", "Exists")
        )
        logical_steps = map(Step, self._iterate_logical_steps(goal))
        if is_selection:
            # Selecting a part first keeps the other parts, which may be large, away from `simp`.
            is_selected = False
            for step in logical_steps:
                is_selected = True
                yield step
            if is_selected:
                return
        if not any(node[0] == "type" and node[1] in _REAL_TYPES for node in nodes):
            yield Step("decide", True) if len(nodes) < 40 else Step("decide +kernel", True)
            if predicates := self._list_definitions(nodes, only_predicates=True):
                yield Step(f"simp only [{', '.join(predicates)}]; decide +kernel", True)
        yield from map(Step, iterate_reductions(self._session, goal))
        simplifications = self._list_simplifications(nodes, "")
        is_compound = goal.head in ("And", "Iff") or goal.operand[0] != "primitive"
        if is_compound and len(nodes) < _MAX_SIMPLIFIED_SIZE:
            yield Step(simplifications[0], True)
        if goal.head not in ("∀", "Exists") or is_selection:
            yield from logical_steps
        yield from map(Step, simplifications)
        yield from map(Step, iterate_subterm_steps(self._session, goal, self._make_name(goal, "value")))
        yield from logical_steps
        if goal.head != "∀":
            yield from self._iterate_terminal_steps(goal, nodes)

    def _iterate_logical_steps(self, goal: Goal) -> Iterator[str]:
        """Yield the tactics that take the target apart, keeping only those whose new goals are true."""
        is_true = partial(self._is_true, goal)
        operand, hypothesis = goal.operand, self._make_name(goal, "h")
        match goal.is_negated, goal.head, operand:
            case False, "And" | "Iff", _:
                yield "constructor"
            case False, "Or", [*_, [left, right]]:
                yield from (tactic for tactic, part in (("left", left), ("right", right)) if is_true(part))
            case True, "And", [*_, [left, right]]:
                yield from (
                    f"refine mt And.{side} ?_"
                    for side, part in (("left", left), ("right", right))
                    if is_true(_negate(part))
                )
            case True, "Iff", [*_, [left, right]]:
                if is_true(left) or is_true(_negate(right)):
                    yield "refine mt Iff.mp (Classical.not_imp.mpr ⟨?_, ?_⟩)"
                else:
                    yield "refine mt Iff.mpr (Classical.not_imp.mpr ⟨?_, ?_⟩)"
            case True, "List.TFAE", [*_, [items]]:
                for i, j in permutations(range(len(parts := list(_iterate_list_items(items)))), 2):
                    if is_true(parts[i]) and is_true(_negate(parts[j])):
                        implication = f"fun {hypothesis} => (List.TFAE.out {hypothesis} {i} {j}).mp"
                        yield f"refine mt ({implication}) (Classical.not_imp.mpr ⟨?_, ?_⟩)"
            case True, "Or", _:
                yield "refine not_or.mpr ⟨?_, ?_⟩"
            case True, "Not", _:
                yield "refine not_not_intro ?_"
            case True, "Exists", _:
                yield "refine not_exists.mpr ?_"
            case True, "∀", ["implies", variable, _, _, body]:
                if variable in find_variables(body):
                    yield f"refine mt (fun {hypothesis} => {hypothesis} ?_) ?_"
                else:
                    yield "refine Classical.not_imp.mpr ⟨?_, ?_⟩"
            case True, "∀", _:
                yield from (
                    f"refine mt (fun {hypothesis} => @{hypothesis} {parenthesize(x)}) ?_"
                    for x in self._iterate_witnesses(goal)
                )
            case False, "Exists", _:
                yield from (f"refine ⟨{x}, ?_⟩" for x in self._iterate_witnesses(goal))
            case False, "∀", ["implies", _, _, premise, _]:
                if is_true(_negate(premise)):
                    yield f"refine fun {hypothesis} => absurd {hypothesis} ?_"
                else:
                    yield f"intro {hypothesis}"
            case False, "∀", _:
                yield from self._iterate_case_splits(goal)
            case _, "Membership.mem", [kind, *_] if kind != "primitive":
                yield "conv => arg 1; whnf" if goal.is_negated else "conv => whnf"
            case _, head, ["definition" | "unfolded", *_] | ["apply", ["definition" | "unfolded", *_], _]:
                yield f"unfold {head}"
            case False, _, [kind, *_] if kind != "primitive" or operand[1] == "And":
                yield "constructor"

    def _is_true(self, goal: Goal, term: Term) -> bool:
        is_closed = all(binder[0] == "implies" for binder in goal.context)
        return bool(self._decide_closed(goal, term)) if is_closed else self._session.is_valid(goal, term)

    def _iterate_witnesses(self, goal: Goal) -> Iterator[str]:
        """Yield terms for the witness of the target `∃ x, _`, or for the counterexample in `¬ ∀ x, _`."""
        evaluator = Evaluator(self._session.program, is_heuristic=True)
        printer = ValuePrinter(evaluator, VECTOR_NOTATION in self._session.lemmas)
        operand = goal.operand
        variables = {binder[1] for binder in goal.context if binder[0] == "forall"}
        with suppress(EvaluationError, RecursionError):
            if variables.isdisjoint(find_variables(operand)):
                quantified = evaluator.evaluate(operand, goal.frame)
                if witness := evaluator.find_witness(quantified):
                    yield printer.format_value(quantified.type, witness[0])
                return
            type_term = operand[3] if goal.is_negated else operand[2][0][3]
            function = ["lambda", *operand[1:]] if goal.is_negated else operand[3][0]

            def is_witness(term: Term, bindings: dict[int, Value]) -> bool:
                instance = ["apply", function, [term]]
                return self._session.is_valid(
                    goal, _negate(instance) if goal.is_negated else instance, bindings
                )

            if variables.isdisjoint(find_variables(type_term)):
                type_ = evaluator.evaluate(type_term, goal.frame)
                for value in list_samples(evaluator, type_)[:6]:
                    if is_witness(["variable", _WITNESS_ID], {_WITNESS_ID: value}):
                        yield printer.format_value(type_, value)
                        return
                yield from (
                    text
                    for text, term in _iterate_local_terms(goal, type_term, type_)
                    if is_witness(term, {})
                )

    def _iterate_case_splits(self, goal: Goal) -> Iterator[str]:
        """Introduce the variable of a `∀`, by cases if only a few values matter."""
        evaluator, name = (
            Evaluator(self._session.program, is_heuristic=True),
            self._make_name(goal, goal.target[2]),
        )
        printer = ValuePrinter(evaluator, VECTOR_NOTATION in self._session.lemmas)
        with suppress(EvaluationError, RecursionError, KeyError):
            quantified = evaluator.evaluate(goal.target, goal.frame)
            values = evaluator.remove_duplicates(
                quantified.type, evaluator.list_relevant_values(quantified) or ()
            )
            if 0 < len(values) <= _MAX_CASE_COUNT:
                cases = " ∨ ".join(
                    f"{name} = {parenthesize(printer.format_value(quantified.type, x))}" for x in values
                )
                patterns, hypothesis = " | ".join(["rfl"] * len(values)), self._make_name(goal, "h")
                if find_values(evaluator, quantified.type) is None:
                    split = f"by_cases {hypothesis} : {cases}; rcases {hypothesis} with {patterns}"
                    yield f"intro {name}; {split}"
                else:
                    yield f"intro {name}; rcases (show {cases} by revert {name}; decide) with {patterns}"
        yield f"intro {name}"

    def _iterate_open_steps(self, goal: Goal) -> Iterator[Step]:
        """Steps for a goal with local variables, or with contradictory hypotheses."""
        if goal.head == "∀" and not goal.is_negated:
            yield Step(
                f"intro {self._make_name(goal, 'h' if goal.target[0] == 'implies' else goal.target[2])}"
            )
            return
        nodes = list(self._session.program.iterate_reachable(goal.close_term(goal.target)))
        yield from map(Step, self._list_simplifications(nodes, " at *")[:1])
        yield from self._iterate_terminal_steps(goal, nodes)
        if goal.head != "Iff" or not goal.is_negated:
            yield from map(Step, self._iterate_logical_steps(goal))
        if any(node[:2] == ["primitive", "ite"] for node in nodes):
            yield Step("split_ifs at *")
        yield from map(Step, iterate_subterm_steps(self._session, goal, self._make_name(goal, "value")))
        if goal.is_negated:
            yield Step(f"intro {self._make_name(goal, 'h')}")

    def _iterate_terminal_steps(self, goal: Goal, nodes: list[Term]) -> Iterator[Step]:
        tactics = ["omega", "linarith", "positivity", "grind"]
        numbers = [
            name
            for name, binder in zip(goal.local_names, goal.context, strict=True)
            if name and binder[3][0] == "type" and binder[3][1] in ("Real", "Rat", "Int")
        ][:_MAX_HINT_VARIABLES]
        bases = [*numbers, *(f"({a} {sign} {b})" for a, b in combinations(numbers, 2) for sign in "-+")]
        bases += [f"({name} {sign} 1)" for name in numbers[:2] for sign in "-+"]
        tactics += ["nlinarith"]
        if bases:
            tactics += [f"nlinarith [{', '.join(f'sq_nonneg {base}' for base in bases)}]"]
        tactics += ["simp_all", "aesop"] if goal.context else []
        yield from (Step(tactic, True) for tactic in tactics)

    def _list_definitions(self, nodes: list[Term], only_predicates: bool = False) -> list[str]:
        definitions = (
            self._session.program.definitions[node[1]] for node in nodes if node[0] == "definition"
        )
        return list(
            dict.fromkeys(
                x.name for x in definitions if x.is_user_defined and (x.is_predicate or not only_predicates)
            )
        )

    def _list_simplifications(self, nodes: list[Term], location: str) -> list[str]:
        """Return `simp` calls with the definitions among `nodes` and the lemmas of their rules."""
        lemmas = [lemma for node in nodes if node[0] == "primitive" for lemma in self._list_lemmas(node)]
        if any(node[0] == "forall" or node[:2] == ["primitive", "Exists"] for node in nodes):
            lemmas += _QUANTIFIER_LEMMAS * any(node[:2] == ["type", "Fin"] for node in nodes)
        names = [
            *self._list_definitions(nodes),
            *(lemma for lemma in lemmas if lemma.lstrip("←") in self._session.lemmas),
        ]
        library = [node[1] for node in nodes if node[0] == "unfolded"]
        variants = [list(dict.fromkeys(names + library)), list(dict.fromkeys(names))]
        tactics = ("norm_num", "simp") if "sq_nonneg" in self._session.lemmas else ("simp",)
        calls = (
            f"{tactic}{f' [{", ".join(names)}]' if names else ''}{location}"
            for names in variants
            for tactic in tactics
        )
        return list(dict.fromkeys(calls))

    @staticmethod
    def _list_lemmas(node: Term) -> list[str]:
        """The lemmas of an overloaded operator concern functions and matrices, not numbers."""
        rule, types = RULES[node[1]], node[2]
        is_overloaded = bool(rule.carriers) or node[1] == "Eq"
        is_on_numbers = bool(types) and types[0][0] == "type" and types[0][1] not in ("Matrix", "Set")
        return [] if is_overloaded and is_on_numbers else list(rule.lemmas)

    @staticmethod
    def _make_name(goal: Goal, base: str) -> str:
        base = base if base.isidentifier() else "x"
        return next(
            name for k in range(_MAX_DEPTH + 2) if (name := f"{base}{k or ''}") not in goal.local_names
        )


def _iterate_list_items(term: Term) -> Iterator[Term]:
    while term[:3] == ["constructor", "List", 1]:
        item, term = term[3]
        yield item


def _negate(term: Term) -> Term:
    return ["primitive", "Not", [], [term]]


def _iterate_local_terms(goal: Goal, type_term: Term, type_: Type) -> Iterator[tuple[str, Term]]:
    """Yield simple terms of a type in the local variables, each as source text and as an exported term."""
    one = ["literal", "1"]
    for name, binder in zip(goal.local_names, goal.context, strict=True):
        if name and binder[0] == "forall" and binder[3] == type_term:
            variable = ["variable", binder[1]]
            yield name, variable
            if isinstance(type_, Scalar):
                yield f"{name} + 1", ["primitive", "HAdd.hAdd", [type_term], [variable, one]]
                yield f"{name} - 1", ["primitive", "HSub.hSub", [type_term], [variable, one]]
                if not type_.is_nonnegative:
                    yield f"-{name}", ["primitive", "Neg.neg", [type_term], [variable]]
                    magnitude = ["primitive", "abs", [type_term], [variable]]
                    yield f"|{name}| + 1", ["primitive", "HAdd.hAdd", [type_term], [magnitude, one]]
                    yield (
                        f"-(|{name}| + 1)",
                        [
                            "primitive",
                            "Neg.neg",
                            [type_term],
                            [["primitive", "HAdd.hAdd", [type_term], [magnitude, one]]],
                        ],
                    )
