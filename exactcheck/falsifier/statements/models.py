"""MDPs, SSPs and averagers as structures of the search engine.

In a model's table every row of "P" is a distribution. An SSP's row ends with the mass of the goal. An
averager's row is a row of `B`, the entry of `b` and the mass of the goal, and its "r" holds `k`.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from random import Random

from exactcheck.falsifier.engine import ranges, slots
from exactcheck.falsifier.engine.domains import Bindings, Domain
from exactcheck.falsifier.engine.generation import STEPS_PER_ENTRY, ValueGenerator
from exactcheck.falsifier.engine.ranges import EmptyDomainError, to_nearby_rational
from exactcheck.falsifier.engine.sampling import SamplingProfile, sample_sparse_distributions
from exactcheck.falsifier.engine.slots import Path, SlotKind, Slots, Value, ValueEditor, ValueSlot
from exactcheck.language import domains
from exactcheck.language.membership import evaluate_size
from exactcheck.models import MDP, SSP, Averager
from exactcheck.models.rows import ONE, ZERO, Rewards, Rows, to_dense_row
from exactcheck.numbers import Number, Real

type Model = MDP | SSP | Averager

_MODELS = (MDP, SSP, Averager)
#: The entries of a row beyond one for each state.
_EXTRA_COLUMNS = {"mdp": 0, "ssp": 1, "averager": 2}


def _get_action_counts(model: Model) -> tuple[int, ...]:
    return (1,) * model.size if isinstance(model, Averager) else model.action_counts


def _build_table(model: Model) -> dict[str, Value]:
    if isinstance(model, Averager):
        rows = [(*row, b, ONE - sum(row, b)) for row, b in zip(model.B, model.b, strict=True)]
        return {"P": tuple((row,) for row in rows), "r": tuple((k,) for k in model.k)}
    mdp = model.mdp if isinstance(model, SSP) else model
    transitions = [tuple([to_dense_row(row, mdp.size) for row in rows]) for rows in mdp.rows[: model.size]]
    return {"P": tuple(transitions), "r": mdp.rewards[: model.size]}


def _build_model(kind: str, rows: Rows, rewards: Rewards) -> Model:
    """Build a model from the sparse rows of its table, which must be distributions."""
    size = len(rows)
    if kind == "mdp":
        return MDP.from_valid_rows(rows, rewards)
    if kind == "ssp":
        return SSP(tuple(tuple(tuple(x for x in row if x[0] < size) for row in xs) for xs in rows), rewards)
    weights = [to_dense_row(row, size + 2) for (row,) in rows]
    return Averager([k for (k,) in rewards], [row[size] for row in weights], [row[:size] for row in weights])


def _to_sparse_row(row: Value) -> Value:
    return tuple([(t, p) for t, p in enumerate(row) if isinstance(p, Real) or p])  # An SMT term is a `Real`.


def sample_model(rng: Random, profile: SamplingProfile, kind: str, counts: Sequence[int]) -> Model:
    """Sample a model with `counts[s]` actions at state s."""
    size, pair_count = len(counts), sum(counts)
    rows = sample_sparse_distributions(rng, profile, size + _EXTRA_COLUMNS[kind], pair_count)
    rewards = [ZERO + r for r in rng.choices(profile.numbers, k=pair_count)]
    if profile.rotation and len(set(counts)) == 1 < size:
        # Every state is a rotation of the first, so its actions should differ.
        rows[1] = next((x for x in rows if x != rows[0]), rows[0])
        rewards[1] = next((x for x in rewards if x != rewards[0]), rewards[0])
        for index in range(counts[0], pair_count):
            rotated = [((t + 1) % size if t < size else t, p) for t, p in rows[index - counts[0]]]
            rows[index], rewards[index] = tuple(sorted(rotated)), ZERO + rewards[index - counts[0]]
    elif profile.repeat_probability:
        for index in range(1, pair_count):
            if rng.random() < profile.repeat_probability / 2:
                rows[index] = rows[rng.randrange(index)]
            if rng.random() < profile.repeat_probability / 2:
                rewards[index] = ZERO + rewards[rng.randrange(index)]
    spans = list(pairwise(accumulate(counts, initial=0)))
    rows_by_state = tuple([tuple(rows[i:j]) for i, j in spans])
    return _build_model(kind, rows_by_state, tuple([tuple(rewards[i:j]) for i, j in spans]))


@dataclass(frozen=True, eq=False)
class ModelDomain(Domain):
    declared: domains.ModelDomain

    def fill(self, generator: ValueGenerator, old: Value, bindings: Bindings) -> Model:
        declared, evaluator = self.declared, generator.evaluation.evaluator  # type: ignore[attr-defined]
        if declared.like:
            return self.fill_like(generator, old, bindings, evaluator.evaluate(declared.like, bindings))
        old_counts: Sequence[int] | None = None
        if isinstance(old, _MODELS):
            old_counts = _get_action_counts(old)
        elif old is not None:
            old_counts = [len(rows or ()) for rows in old["P"]]
        profile = generator.profile if generator.profile.size else SamplingProfile(2, 2)
        limit = generator.sizes.maximum
        if declared.states:
            size = evaluate_size(evaluator, declared.states, bindings)
        else:
            size = generator.choose_length(1, old_counts, profile.size)
        counts = generator.resize_list(old_counts, size)
        if declared.actions or declared.kind == "averager":
            counts = [evaluate_size(evaluator, declared.actions, bindings) if declared.actions else 1] * size
        elif not old_counts:
            maximum = min(profile.max_branches, limit or profile.max_branches)
            is_uniform = profile.rotation or generator.rng.random() < 0.6
            counts = [maximum] * size if is_uniform else generator.rng.choices(range(1, maximum + 1), k=size)
        else:
            counts = [count or old_counts[-1] or 1 for count in counts]
            counts = [min(count, limit or count) for count in counts]
        if not counts or 0 in counts:
            raise EmptyDomainError(f"a model needs at least 1 state and 1 action per state, got {counts}")
        return self._fill_shape(generator, old, tuple(counts))

    def fill_like(self, generator: ValueGenerator, old: Value, bindings: Bindings, template: Value) -> Model:
        return self._fill_shape(generator, old, _get_action_counts(template))

    def _fill_shape(self, generator: ValueGenerator, old: Value, counts: tuple[int, ...]) -> Model:
        if old is None:
            generator.evaluation.consume_steps(sum(counts) * STEPS_PER_ENTRY)
            return sample_model(generator.rng, generator.profile, self.declared.kind, counts)
        if isinstance(old, _MODELS):
            if _get_action_counts(old) == counts:
                return old
            old = _build_table(old)
        size, resize, rows, rewards = len(counts), generator.resize_list, [], []
        old_states = zip(counts, resize(old["P"], size), resize(old["r"], size), strict=True)
        rng, pool = generator.rng, generator.profile.numbers
        for count, old_rows, old_rewards in old_states:
            rows.append(tuple([self._fill_row(generator, row, size) for row in resize(old_rows, count)]))
            numbers = [rng.choice(pool) + 0 if r is None else r for r in resize(old_rewards, count)]
            rewards.append(tuple([r if type(r) is type(ZERO) else to_nearby_rational(r) for r in numbers]))
        return _build_model(self.declared.kind, tuple(rows), tuple(rewards))

    def _fill_row(self, generator: ValueGenerator, row: Value, size: int) -> Value:
        extra = _EXTRA_COLUMNS[self.declared.kind]
        if row is not None and (old_size := len(row) - extra) != size:
            head, padding = row[:old_size], [None] * (size - old_size)
            row = (*((*head, *padding) if padding else generator.resize_list(head, size)), *row[old_size:])
        return _to_sparse_row(generator.fill_distribution(row, size + extra))

    def list_slots(self, evaluation: object, value: Value, path: Path, bindings: Bindings) -> Slots:
        declared, table = self.declared, _build_table(value)
        yield ValueSlot(path, value, SlotKind.STRUCTURE, is_resizable=not (declared.states or declared.like))
        for state, rows in enumerate(table["P"]):
            if not (declared.actions or declared.like or declared.kind == "averager"):
                yield ValueSlot((*path, "P", state), rows, SlotKind.BRANCHES, is_resizable=True)
            for action, row in enumerate(rows):
                yield from slots.list_distribution_slots(row, (*path, "P", state, action))
        yield ValueSlot((*path, "r"), table["r"], SlotKind.BLOCK)
        for state, rewards in enumerate(table["r"]):
            for action, reward in enumerate(rewards):
                yield ValueSlot((*path, "r", state, action), reward, SlotKind.NUMBER, ranges.RATIONALS)


class ModelEditor(ValueEditor):
    """A model's entries are its states. Its other tables adapt when it is refitted with a `Removal`."""

    def to_table(self, value: Value) -> Value:
        return _build_table(value) if isinstance(value, _MODELS) else value

    def assign_number(self, value: Value, path: Path, new: Number, is_weight: bool) -> Value:
        if not isinstance(value, _MODELS):
            return super().assign_number(value, path, new, is_weight)
        if isinstance(value, MDP) and path[0] == "r":
            return MDP.from_valid_rows(value.rows, self.replace_part(value.rewards, path[1:], ZERO + new))
        table = self.replace_part(value, path, ZERO + new, is_weight)
        rows = tuple(tuple(map(_to_sparse_row, rows)) for rows in table["P"])
        return _build_model(type(value).__name__.lower(), rows, table["r"])

    def count_entries(self, value: Value) -> int:
        return value.size if isinstance(value, _MODELS) else len(value)

    def remove_entry(self, value: Value, index: int) -> Value:
        if type(table := self.to_table(value)) is tuple:
            return super().remove_entry(value, index)
        return {**table, "P": super().remove_entry(table["P"], index)}

    def append_entry(self, value: Value, rng: Random) -> Value:
        if type(table := self.to_table(value)) is tuple:
            return super().append_entry(value, rng)
        return {**table, "P": (*table["P"], (None,) * len(rng.choice(table["P"])))}

    def make_symbolic(self, value: Value, table: Value) -> Value:
        if not isinstance(value, _MODELS):
            return table
        rows = tuple(tuple(_to_sparse_row(row[: value.size]) for row in rows) for rows in table["P"])
        return SSP(rows, table["r"]) if isinstance(value, SSP) else MDP.from_valid_rows(rows, table["r"])

    def measure_structure(self, value: Value) -> tuple[int, int, int]:
        if not isinstance(value, _MODELS):
            return 0, 0, 0
        if isinstance(value, MDP):  # Zeros have no complexity, so the sparse rows suffice.
            numbers = chain(*value.rewards, [p for rows in value.rows for row in rows for _, p in row])
        else:
            table = _build_table(value)
            numbers = chain(*table["r"], *chain(*table["P"]))
        action_count = 0 if isinstance(value, Averager) else sum(value.action_counts)
        return value.size, action_count, sum(map(ranges.measure_complexity, numbers))

    def inspect_structure(self, value: Value) -> tuple[Collection[str], Value]:
        if not isinstance(value, _MODELS):
            return (), ()
        has_one_action = not isinstance(value, Averager) and max(value.action_counts) < 2
        return ["one state"] * (value.size < 2) + ["one action"] * has_one_action, _build_table(value)["r"]
