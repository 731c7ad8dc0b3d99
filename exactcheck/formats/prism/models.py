"""Read a PRISM or JANI file and build its model in exact arithmetic."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, reduce
from pathlib import Path
from typing import Any

from exactcheck.errors import InputError
from exactcheck.formats.labelled import INITIAL_LABEL, LabelledModel
from exactcheck.formats.prism.choices import ChoiceFinder
from exactcheck.formats.prism.exploration import StateSpace, find_initial_states
from exactcheck.formats.prism.prism_reader import compile_formula, read_prism
from exactcheck.formats.prism.terms import BOOL, NUMBER, Term, apply_operator
from exactcheck.models import MDP
from exactcheck.numbers import Rational
lazy from exactcheck.formats.prism.jani_reader import read_jani


@contextmanager
def _report_deep_nesting(path: Path) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise InputError(f"{path}: an expression is nested too deeply, or a function is recursive") from None


class SymbolicModel:
    """A parsed file, with values for its undefined constants."""

    def __init__(self, path: Path, constants: Mapping[str, str]) -> None:
        self.path = path
        try:
            # PRISM's own examples have Latin-1 in comments. Anywhere else a replaced byte is a syntax error.
            text = path.read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        read = read_jani if path.suffix.lower() == ".jani" else read_prism
        with _report_deep_nesting(path):
            self.program = program = read(text, str(path), constants)
            self.finder = finder = ChoiceFinder(program)
            self.initial_states = find_initial_states(program)
        definitions, variables = program.scope.definitions, frozenset(program.variables)
        self.label_names = [name for name in definitions if name.startswith('"')]
        built_in = {'"init"': set(self.initial_states).__contains__, '"deadlock"': finder.is_deadlock}
        for name, predicate in built_in.items():
            definitions.setdefault(name, Term(predicate, BOOL, name, variables=variables))

    def evaluate_constant(self, text: str) -> Rational:
        with _report_deep_nesting(self.path):
            term = compile_formula(text, self.program.scope).require_type(NUMBER)
            term.evaluate_constant()
            return term.evaluate_rational(0)

    def build_model(self) -> LabelledModel:
        """The whole reachable model, with the labels of the file."""
        scope = self.program.scope
        with _report_deep_nesting(self.path):
            space = StateSpace(self.finder, self.initial_states, None)
            labels = {x[1:-1]: space.find_states(scope.resolve_name(x, "")) for x in self.label_names}
            return self._label_space(space, {"deadlock": space.list_deadlocks()} | labels)

    def build_for_query(
        self, sets: Sequence[tuple[str, bool]], stops: bool
    ) -> tuple[LabelledModel, dict[str, tuple[int, ...]]]:
        """The model, and the states that satisfy each state formula in `sets`.

        A formula paired with True stands for its complement. If `stops`, exploration ends at each set.
        """
        with _report_deep_nesting(self.path):
            terms = {text: compile_formula(text, self.program.scope).require_type(BOOL) for text, _ in sets}
            members = [
                apply_operator("!", [terms[x]], "") if is_negated else terms[x] for x, is_negated in sets
            ]
            stop = reduce(lambda x, y: apply_operator("|", [x, y], ""), members) if stops else None
            space = StateSpace(self.finder, self.initial_states, stop)
            return self._label_space(space, {}), {text: space.find_states(x) for text, x in terms.items()}

    def _label_space(self, space: StateSpace, labels: dict[str, tuple[int, ...]]) -> LabelledModel:
        def build_reward_model(name: str) -> MDP:
            with _report_deep_nesting(self.path):
                return space.attach_rewards(self.program.rewards[name]())

        initial = {INITIAL_LABEL: tuple(range(len(self.initial_states)))}
        reward_models = _LazyMapping(self.program.rewards, build_reward_model)
        return LabelledModel(space.transitions, initial | labels, reward_models)


class _LazyMapping[T](Mapping[str, T]):
    """Computes a value on first access, so that an unused reward structure costs nothing."""

    def __init__(self, names: Mapping[str, Any], compute: Callable[[str], T]) -> None:
        self._names, self._compute = names, cache(compute)

    def __getitem__(self, name: str) -> T:
        return self._compute(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
