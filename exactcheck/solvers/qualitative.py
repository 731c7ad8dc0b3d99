"""Graph analysis of a large model: probabilities 0 and 1, infinite totals, and their ranks.

The algorithms are those of Baier and Katoen, Principles of Model Checking (2008), section 10.6.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from exactcheck.kernel.equations import Equations
from exactcheck.models.arrays import Arrays, Indices, Mask, gather_segments, make_mask, to_offsets

UNRANKED = -1
#: A frontier narrower than this is expanded in Python, which avoids numpy's per-call overhead.
_WIDE_FRONTIER = 24
#: Finding the states of probability 1 only saves arithmetic, so it is limited to this many rounds.
_OPTIONAL_ROUNDS = 12


class Predecessors:
    """The reversed graph of `arrays`, whose successors may include one exit after the last state."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays

    @cached_property
    def _reversed(self) -> tuple[Indices, Indices]:
        """The choices that enter each state, as offsets and a flat list."""
        arrays = self.arrays
        edges = np.ones(len(arrays.successors), dtype=bool)
        shape = (len(arrays.reward_ids), arrays.size + 1)
        columns = csr_array((edges, arrays.successors, arrays.first_entry), shape).tocsc()
        return columns.indptr, columns.indices

    def rank_reaching(self, seeds: Indices, allowed: Mask | None = None) -> Indices:
        """Rank the `seeds` 0, and each other state so that some `allowed` choice can lower its rank."""
        size = self.arrays.size
        source = size + 1
        if "_reversed" not in vars(self):
            # In a dense model one step is enough, and the graph need not be reversed.
            is_seed = make_mask(size + 1, seeds)
            direct = self.arrays.choice_of[is_seed[self.arrays.successors]]
            direct = direct if allowed is None else direct[allowed[direct]]
            if (is_seed[:size] | make_mask(size, self.arrays.state_of[direct])).all():
                return np.where(is_seed[:size], 0, 1)
        starts, entering = self._reversed
        owners = self.arrays.state_of if allowed is None else np.where(allowed, self.arrays.state_of, source)
        ends = np.concatenate((owners.astype(np.int32)[entering], seeds), dtype=np.int32)
        starts = np.append(starts, len(ends)).astype(np.int32)
        graph = csr_array((np.broadcast_to(1.0, len(ends)), ends, starts), (size + 2, size + 2))
        order = breadth_first_order(graph, source, return_predecessors=False)
        rank = np.full(size + 2, UNRANKED)
        rank[order] = np.arange(len(order))
        rank[seeds] = 0
        return rank[:size]

    def rank_forced(self, seeds: Indices, allowed: Mask) -> Indices:
        """Like `rank_reaching`, but every `allowed` choice can lower the rank. Others are `UNRANKED`."""
        state_of, size = self.arrays.state_of, self.arrays.size
        pending_counts = np.bincount(state_of[allowed], minlength=size)
        if pending_counts.max() <= 1:
            return self.rank_reaching(seeds, allowed)
        rank = np.full(size, UNRANKED)
        rank[seeds] = 0
        pending = allowed & (rank[state_of] == UNRANKED)
        stamps = np.empty(len(state_of), dtype=np.int64)
        starts, entering, owners = self._reversed[0].data, self._reversed[1].data, state_of.data
        is_pending, counts, ranks = pending.data, pending_counts.data, rank.data

        def deduplicate(items: Indices) -> Indices:
            stamps[items] = positions = np.arange(len(items))
            return items[np.flatnonzero(stamps[items] == positions)]

        frontier, level = seeds.tolist(), 0
        while len(frontier):
            level += 1
            if len(frontier) >= _WIDE_FRONTIER:
                hit = self.find_entering(np.asarray(frontier))
                hit = deduplicate(hit[pending[hit]])
                pending[hit] = False
                touched = state_of[hit]
                np.subtract.at(pending_counts, touched, 1)
                frontier = deduplicate(touched[pending_counts[touched] == 0])
                rank[frontier] = level
                continue
            previous, frontier = frontier, []
            for successor in previous:
                for choice in entering[starts[successor] : starts[successor + 1]]:
                    if is_pending[choice]:
                        is_pending[choice] = False
                        state = owners[choice]
                        counts[state] -= 1
                        if counts[state] == 0:
                            ranks[state] = level
                            frontier.append(state)
        return rank

    def find_entering(self, states: Indices) -> Indices:
        """Return the choices that have a successor among `states`, with duplicates."""
        starts, entering = self._reversed
        return entering[gather_segments(starts, states)[0]]


def label_components(arrays: Arrays, used: Mask) -> Indices:
    """Number the strongly connected components of the graph of the `used` choices, sinks first."""
    edges = used[arrays.choice_of]
    starts = to_offsets(edges)[arrays.first_entry[arrays.first_choice]]
    shape = (arrays.size, arrays.size)
    graph = csr_array((np.ones(starts[-1], dtype=bool), arrays.successors[edges], starts), shape)
    # scipy's search can loop for ever on a duplicate edge. `sum_duplicates` would sort each row, but
    # transposing leaves them sorted.
    graph = graph.tocsc()
    graph.sum_duplicates()
    # Pearce's algorithm, like Tarjan's, numbers a component after all those that it can reach.
    count, labels = connected_components(graph.T, connection="strong")
    return np.asarray(count - 1 - labels, dtype=np.int64)


@dataclass(frozen=True)
class GraphAnalysis:
    """The result of graph analysis. A state that is neither `open`, `one` nor `infinite` has the value 0."""

    open: Mask
    one: Mask
    infinite: Mask
    #: Valid for the states that are not open, and for all states if the equations `avoids_targets`.
    rank: Indices
    #: The choices that an optimal policy may need at the open states.
    allowed: Mask


def analyse_graph(arrays: Arrays, is_target: Mask, equations: Equations) -> GraphAnalysis:
    """Find the open states, which some policy (every policy, if `avoids_targets`) leaves almost surely."""
    graph = Predecessors(arrays)
    targets = np.flatnonzero(is_target)
    allowed = ~is_target[arrays.state_of]
    empty = np.zeros_like(is_target)
    if equations.avoids_targets:
        rank = graph.rank_forced(targets, allowed)
        traps = np.flatnonzero(rank == UNRANKED)
        escape = graph.rank_reaching(traps, allowed) if len(traps) else np.full_like(rank, UNRANKED)
        sure = escape == UNRANKED
        if equations.is_probability:
            return GraphAnalysis(~sure & (rank != UNRANKED), sure, empty, rank.clip(0), allowed)
        return GraphAnalysis(sure & ~is_target, empty, ~sure, np.where(sure, rank, escape), allowed)

    # A pure self-loop is never needed to reach a target.
    loops = np.bincount(arrays.choice_of[arrays.successors == arrays.sources], minlength=len(allowed))
    allowed &= loops < np.diff(arrays.first_entry)
    rank = graph.rank_reaching(targets, allowed)
    if not equations.is_probability:
        sure, rank, safe = _find_almost_sure(graph, targets, allowed, rank, arrays.size)
        return GraphAnalysis(sure & ~is_target, empty, ~sure, rank, safe)
    possible = rank != UNRANKED
    sure, rank, _ = _find_almost_sure(graph, targets, allowed, rank, _OPTIONAL_ROUNDS)
    return GraphAnalysis(possible & ~sure, sure, empty, np.where(sure, rank, 0), allowed)


def _find_almost_sure(
    graph: Predecessors, targets: Indices, allowed: Mask, rank: Indices, rounds: int
) -> tuple[Mask, Indices, Mask]:
    """Return the states from which a policy reaches `targets` almost surely, ranks, and the safe choices.

    `rank` shows which states can reach the targets at all. Each round removes those that cannot, then those
    that cannot avoid them, then the choices that enter either. If `rounds` run out, only the targets are
    returned.
    """
    escape = np.full_like(rank, UNRANKED)
    allowed = allowed.copy()
    for _ in range(rounds + 1):
        sure = escape == UNRANKED
        unreachable = np.flatnonzero(sure & (rank == UNRANKED))
        if len(unreachable) == 0:
            return sure, np.where(sure, rank, escape), allowed
        removal_rank = graph.rank_forced(unreachable, allowed)
        dropped = np.flatnonzero(removal_rank != UNRANKED)
        escape[dropped] = removal_rank[dropped] + escape.max() + 1
        allowed[graph.find_entering(dropped)] = False
        rank = graph.rank_reaching(targets, allowed)
    return make_mask(len(rank), targets), np.zeros_like(rank), allowed
