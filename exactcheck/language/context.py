"""The services of an evaluation: an oracle for witnesses, a step budget, notes and progress."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from exactcheck.errors import CertificateError, SizeLimitError, UndecidedError
from exactcheck.kernel.query import Oracle, Query, Witness
from exactcheck.runtime.progress import Progress

DEFAULT_MAX_SIZE = 2_000_000
#: The step budget and the limit on the entries of one array, as multiples of `max_size`.
_STEP_FACTOR, _ENTRY_FACTOR = 25, 10
#: An entry of a comprehension costs memory as well as time.
STEPS_PER_ENTRY = 4
#: Copying or scanning this many list entries costs as much as one loop iteration.
ENTRIES_PER_STEP = 4
_PROGRESS_INTERVAL = 256


@dataclass
class Context:
    """A built-in function receives this if its first parameter is named `context`."""

    oracle: Oracle
    #: The largest enumeration that is attempted (`--max-size`).
    max_size: int = DEFAULT_MAX_SIZE
    progress: Progress | None = None
    #: The accepted witnesses, which a certificate stores.
    witnesses: dict[Query[Any], Witness] = field(default_factory=dict)
    #: An ordered set of notes for the report.
    notes: dict[str, None] = field(default_factory=dict)
    remaining_steps: int = field(init=False)
    _answers: dict[Query[Any], Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.remaining_steps = self.max_size * _STEP_FACTOR

    def answer_query[Answer](self, query: Query[Answer]) -> Answer:
        """Get a witness from the oracle, and return the answer that the kernel derives from it."""
        answer: Answer | None = self._answers.get(query)
        if answer is None:
            witness = self.oracle(query)
            try:
                answer = query.check_witness(witness)
            except CertificateError as error:
                answer = self.handle_rejected_witness(query, error)
            self._answers[query], self.witnesses[query] = answer, witness
        return answer

    def handle_rejected_witness[Answer](self, query: Query[Answer], error: CertificateError) -> Answer:
        raise UndecidedError(f"the kernel rejected the solver's {query.kind} witness: {error}") from error

    @contextmanager
    def limit_size(self, max_size: int) -> Iterator[None]:
        """Run the block with a separate budget, and restore the current one afterwards."""
        saved = self.max_size, self.remaining_steps
        self.max_size, self.remaining_steps = max_size, max_size * _STEP_FACTOR
        try:
            yield
        finally:
            self.max_size, self.remaining_steps = saved

    def add_note(self, text: str) -> None:
        """Add a note to the report, such as the tie-break that was used."""
        self.notes[text] = None

    def check_size_limit(self, size: int, description: str) -> None:
        """Refuse an enumeration of more than `max_size` items before it starts."""
        if size > self.max_size:
            count = f"{size:,}" if size < 10**15 else f"about 10^{size.bit_length() * 30103 // 100000}"
            raise _make_limit_error(f"there are {count} {description}", self.max_size)

    def check_array_size(self, entry_count: int) -> None:
        """Refuse an array with too many entries, and consume the steps of one pass over it."""
        if entry_count > self.max_size * _ENTRY_FACTOR:
            raise _make_limit_error(f"an array has {entry_count:,} entries", self.max_size * _ENTRY_FACTOR)
        self.consume_steps(entry_count // ENTRIES_PER_STEP)

    def consume_steps(self, step_count: int) -> None:
        """Charge the step budget, which ends nested loops that are each within `max_size`."""
        self.remaining_steps -= step_count
        if self.remaining_steps < 0:
            raise _make_limit_error("the evaluation takes too many steps", self.max_size * _STEP_FACTOR)

    def iterate_within_limit[T](self, items: Iterable[T], size: int, description: str) -> Iterator[T]:
        """Check the size of an enumeration, consume its steps, and report its progress."""
        self.check_size_limit(size, description)
        self.consume_steps(size)
        return self.track_progress(items, size, description)

    def track_progress[T](self, items: Iterable[T], size: int, description: str) -> Iterator[T]:
        if self.progress is None or size < _PROGRESS_INTERVAL:
            return iter(items)
        return _report_progress(items, size, description, self.progress)


def _make_limit_error(problem: str, limit: int) -> SizeLimitError:
    return SizeLimitError(f"{problem}, above the limit of {limit:,}; raise it with --max-size")


def _report_progress[T](items: Iterable[T], size: int, description: str, progress: Progress) -> Iterator[T]:
    for index, item in enumerate(items):
        if index % _PROGRESS_INTERVAL == 0:
            progress(description, index, size)
        yield item
