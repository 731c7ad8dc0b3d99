"""Read Storm's explicit model format, DRN.

After a header come the states in order, each with its actions, each with its successors:

    state 0 [1/2] init
        action go [3]
            1 : 0.25
            2 : 3/4

Brackets hold one reward for each reward model. A step earns its state's reward plus its action's.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import NamedTuple, NoReturn, SupportsIndex

import numpy as np
from flint import fmpq

from exactcheck.errors import InputError, format_suggestion
from exactcheck.formats.drn_lines import MAX_DIGITS, read_blocks, split_lines
from exactcheck.formats.labelled import LabelledModel
from exactcheck.models import MDP
from exactcheck.models.arrays import Indices, to_segment_ids
from exactcheck.models.rows import ZERO, abbreviate_value
from exactcheck.numbers import Infinity, parse_number

MAX_STATES = 10**8
MAX_HEADER_LINES = 10**6

_BLANK, _STATE, _ACTION, _TRANSITION, _INVALID = range(5)
#: The first two entries of `_TemplateTable.parsed`.
_BLANK_ID, _INVALID_ID = range(2)
_NUMBER = f"0{{1,{MAX_DIGITS}}}"
_REWARDS = r"(?:\s*+\[([^]]*+)\])?+"
_TRANSITION_LINE = re.compile(rf"{_NUMBER}\s*+:\s*+(.+)")
_ACTION_LINE = re.compile(rf"action(?:\s++[^\s[]++)?+{_REWARDS}")
_STATE_LINE = re.compile(rf'state[ \t]++{_NUMBER}{_REWARDS}((?:\s++(?:"[^"]++"|[^\s"[!{{/][^\s"]*+))*+)')
_LABEL = re.compile(r'"([^"]+)"|(\S+)')
_PLAIN_FRACTION = re.compile(r"([0-9]{1,99})/([1-9][0-9]{0,99})")
_SECTIONS = ("type", "value_type", "parameters", "placeholders", "reward_models", "nr_states", "nr_choices")


def read_drn(path: str | Path) -> LabelledModel:
    """The MDP or DTMC in a DRN file, which is decompressed if its name ends in .gz."""
    path = Path(path)
    blocks = read_blocks(path)
    header, rest = _read_header(path, blocks)
    return _Body(header, chain([rest] if rest else [], blocks)).build_model()


@dataclass
class _Header:
    path: Path
    #: The number of lines, up to and including `@model`.
    line_count: int = 0
    kind: str | None = None
    reward_names: list[str] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    placeholders: dict[str, fmpq] = field(default_factory=dict)

    def add_line(self, section: str, text: str) -> None:
        entry = text.strip()
        excerpt = abbreviate_value(entry)
        if section == "reward_models" and text:
            # Storm ends each name with a space, so an unnamed reward model is a single space.
            self.reward_names += text.replace("\t", " ").removesuffix(" ").split(" ")
        elif not entry:
            return
        elif section == "type":
            if entry.upper() not in ("MDP", "DTMC"):
                raise InputError(f"{excerpt} models are not supported, only MDP and DTMC")
            self.kind = entry.upper()
        elif section == "value_type":
            if "interval" in entry.lower():
                raise InputError(f"interval models are not supported: {excerpt}")
        elif section == "parameters":
            raise InputError(f"parametric DRN is not supported; give values to {excerpt} in Storm")
        elif section == "placeholders":
            name, colon, value = (part.strip() for part in entry.partition(":"))
            if not colon or not name.startswith("$") or name in self.placeholders:
                raise InputError(f"expected a new placeholder, such as '$0 : 1/3', not {excerpt!r}")
            self.placeholders[name] = self.parse_value(value)
        elif section in ("nr_states", "nr_choices") and section not in self.counts:
            if not re.fullmatch(f"[0-9]{{1,{MAX_DIGITS}}}", entry):
                raise InputError(f"@{section} must be a count, not {excerpt!r}")
            self.counts[section] = int(entry)
            if section == "nr_states" and not 0 < int(entry) <= MAX_STATES:
                raise InputError(f"@nr_states is {int(entry):,}, but it must be from 1 to {MAX_STATES:,}")
        else:
            raise InputError(f"expected a DRN header line, such as '@type: MDP', not {excerpt!r}")

    def parse_value(self, text: str) -> fmpq:
        if fraction := _PLAIN_FRACTION.fullmatch(text):
            return fmpq(int(fraction[1]), int(fraction[2]))
        if text.startswith("$"):
            if text not in self.placeholders:
                raise InputError(f"the placeholder {abbreviate_value(text)} is not in @placeholders")
            return self.placeholders[text]
        if text.startswith("["):
            raise InputError(f"interval models are not supported: {abbreviate_value(text)}")
        value = parse_number(text)
        if isinstance(value, Infinity):
            raise InputError(f"{text} is not allowed; probabilities and rewards are finite")
        return fmpq(value)


def _read_header(path: Path, blocks: Iterator[bytes]) -> tuple[_Header, bytes]:
    """Return the header and the remainder of the block in which it ends."""
    header = _Header(path)
    section, seen = "", set()
    for block in blocks:
        start = 0 if header.line_count else len(BOM_UTF8) * block.startswith(BOM_UTF8)
        while start < len(block):
            end = block.index(b"\n", start)
            text, start = block[start:end].decode(errors="replace").removesuffix("\r"), end + 1
            header.line_count += 1
            try:
                if header.line_count > MAX_HEADER_LINES:
                    raise InputError(f"the header is longer than {MAX_HEADER_LINES:,} lines")
                if "\r" in text.strip():
                    raise InputError("lines end in a bare carriage return; save with LF or CRLF")
                if text.strip() == "@model":
                    if header.kind is None or "nr_states" not in header.counts:
                        raise InputError("@type and @nr_states must come before @model")
                    return header, block[start:]
                if text.lstrip().startswith("@"):
                    section, _, text = (part.strip() for part in text.strip()[1:].partition(":"))
                    if section in seen:
                        raise InputError(f"@{section} occurs twice")
                    if section not in _SECTIONS:
                        hint = format_suggestion(section, (*_SECTIONS, "model"))
                        raise InputError(f"there is no section @{abbreviate_value(section)}{hint}")
                    seen.add(section)
                if not text.lstrip().startswith("//"):
                    header.add_line(section, text)
            except InputError as error:
                raise InputError(f"{path}:{header.line_count}: {error}") from None
    raise InputError(f"{path}: the file ends before @model; it is not a complete DRN file")


class _LineTemplate(NamedTuple):
    kind: int
    #: Indices into the table of numbers: one probability, or the rewards in brackets.
    numbers: tuple[int, ...] = ()
    labels: tuple[str, ...] = ()


class _TemplateTable(dict[bytes, int]):
    """Assigns an id to each distinct line template, and parses it on first occurrence."""

    def __init__(self, header: _Header) -> None:
        self.header = header
        self.parsed = [_LineTemplate(_BLANK), _LineTemplate(_INVALID)]
        self.numbers = [ZERO]
        self.number_ids: dict[str, int] = {}
        self.first_error: InputError | None = None

    def __missing__(self, line: bytes) -> int:
        if line.lstrip().startswith(b"//"):
            # Storm can give each state a comment of its own, so comments are not cached.
            return _BLANK_ID
        try:
            self.parsed.append(self._parse_line(line.decode().strip()))
        except (InputError, UnicodeDecodeError) as error:
            self.first_error = self.first_error or InputError(error)
            return _INVALID_ID
        self[line] = index = len(self.parsed) - 1
        return index

    def _parse_line(self, text: str) -> _LineTemplate:
        if match := _TRANSITION_LINE.fullmatch(text):
            return _LineTemplate(_TRANSITION, (self._intern_number(match[1]),))
        if match := _ACTION_LINE.fullmatch(text):
            return _LineTemplate(_ACTION, self._parse_rewards(match[1]))
        if match := _STATE_LINE.fullmatch(text):
            labels = dict.fromkeys(quoted or bare for quoted, bare in _LABEL.findall(match[2]))
            return _LineTemplate(_STATE, self._parse_rewards(match[1]), tuple(labels))
        if not text:
            return _LineTemplate(_BLANK)
        # `text` has its state number masked, so the message relies on the line number.
        raise InputError("expected 'state N [rewards] labels', 'action NAME [rewards]' or 'N : probability'")

    def _parse_rewards(self, text: str | None) -> tuple[int, ...]:
        return () if text is None else tuple(self._intern_number(part.strip()) for part in text.split(","))

    def _intern_number(self, text: str) -> int:
        if text not in self.number_ids:
            self.numbers.append(self.header.parse_value(text))
            self.number_ids[text] = len(self.numbers) - 1
        return self.number_ids[text]


class _Body:
    """The lines after `@model`. Line indices start at 0 there, and include blank lines."""

    def __init__(self, header: _Header, blocks: Iterator[bytes]) -> None:
        self.header = header
        self.templates = templates = _TemplateTable(header)
        parts = [(np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int32))]
        line_count, size = 0, header.counts["nr_states"]
        # Four times the length of a dense model, which allows for comments and repeated successors.
        line_limit = MAX_HEADER_LINES + 4 * (size + 2) * header.counts.get("nr_choices", MAX_STATES)
        for block in blocks:
            numbers, ids = split_lines(block, templates.__getitem__)
            if templates.first_error is not None:
                self.raise_error(line_count + int(np.argmax(ids == _INVALID_ID)), templates.first_error)
            if (line_count := line_count + len(ids)) > line_limit:
                self.raise_error(line_limit, "the file is far longer than @nr_states and @nr_choices allow")
            parts.append((numbers, ids))
        self.state_numbers, self.ids = map(np.concatenate, zip(*parts, strict=True))
        self.last_line = line_count - 1
        self.kinds = np.array([template.kind for template in templates.parsed], dtype=np.int8)[self.ids]

    def raise_error(self, index: SupportsIndex, problem: object) -> NoReturn:
        line = self.header.line_count + int(index) + 1
        raise InputError(f"{self.header.path}:{line}: {problem}") from None

    def build_model(self) -> LabelledModel:
        states = self._find_state_lines()
        entries = np.flatnonzero(self.kinds == _TRANSITION)
        choices = self._find_choice_lines(states, entries)
        first_choice = np.append(np.searchsorted(choices, states), len(choices))
        if self.header.kind == "DTMC":
            for state in np.flatnonzero(np.diff(first_choice) > 1)[:1]:
                self.raise_error(states[state], f"state {state} has several actions, but @type is DTMC")
        try:
            transitions = MDP.from_arrays(
                first_choice,
                np.append(np.searchsorted(entries, choices), len(entries)),
                self.state_numbers[entries],
                self._get_number_column(0, 1)[self.ids[entries]],
                self.templates.numbers,
                np.zeros(len(choices), dtype=np.int64),
                [ZERO],
            )
        except InputError as error:
            # The message starts with the state, and the action if there is one.
            source, *action = map(int, re.findall("[0-9]+", str(error).split()[0])[:2])
            self.raise_error(choices[first_choice[source] + action[0]] if action else states[source], error)
        declared, actual = self.header.counts.get("nr_choices", len(choices)), len(choices)
        if declared != actual:
            self.raise_error(self.last_line, f"@nr_choices is {declared}, but there are {actual} actions")
        reward_models = self._build_reward_models(transitions, states, choices)
        return LabelledModel(transitions, self._collect_labels(states), reward_models)

    def _find_state_lines(self) -> Indices:
        states = np.flatnonzero(self.kinds == _STATE)
        for index in np.flatnonzero(self.kinds[: states[0] if len(states) else None])[:1]:
            self.raise_error(index, "expected 'state 0'")
        for state in np.flatnonzero(self.state_numbers[states] != np.arange(len(states)))[:1]:
            actual = self.state_numbers[states[state]]
            self.raise_error(states[state], f"expected state {state}, not {actual}; states ascend from 0")
        declared = self.header.counts["nr_states"]
        if len(states) != declared:
            hint = "; is the file truncated?" if len(states) < declared else ""
            self.raise_error(self.last_line, f"@nr_states is {declared}, but there are {len(states)}{hint}")
        return states

    def _find_choice_lines(self, states: Indices, entries: Indices) -> Indices:
        """The first line of each choice. A state with successors but no action line has one action."""
        is_start = self.kinds == _ACTION
        actions = np.flatnonzero(is_start)
        next_action = np.append(actions, len(is_start))[np.searchsorted(actions, states)]
        next_entry = np.append(entries, len(is_start))[np.searchsorted(entries, states)]
        implied = states[next_entry < np.minimum(next_action, np.append(states[1:], len(is_start)))]
        is_start[implied] = True
        return np.flatnonzero(is_start) if len(implied) else actions

    def _get_number_column(self, index: int, width: int) -> Indices:
        """For each template, the id of its number at `index`; the id of 0 unless it has `width` numbers."""
        return np.array([s.numbers[index] if len(s.numbers) == width else 0 for s in self.templates.parsed])

    def _collect_labels(self, states: Indices) -> dict[str, tuple[int, ...]]:
        parsed = self.templates.parsed
        ids = self.ids[states]
        labelled = np.flatnonzero(np.array([bool(template.labels) for template in parsed])[ids])
        labels: dict[str, list[int]] = {}
        for state, template in zip(labelled.tolist(), ids[labelled].tolist(), strict=True):
            for label in parsed[template].labels:
                labels.setdefault(label, []).append(state)
        return {label: tuple(members) for label, members in labels.items()}

    def _get_reward_names(self) -> list[str]:
        widths = {
            i: len(template.numbers)
            for i, template in enumerate(self.templates.parsed)
            if template.numbers and template.kind != _TRANSITION
        }
        names = self.header.reward_names
        if len(names) not in widths.values():
            # The extra spaces were padding, not an unnamed reward model.
            names = [name for name in names if name]
        for template, width in widths.items():
            if width != len(names):
                problem = f"there are {width} rewards here, but @reward_models names {len(names)}"
                self.raise_error(int(np.argmax(self.ids == template)), problem)
        if len(set(names)) < len(names):
            self.raise_error(-1, f"two reward models have the same name: {abbreviate_value(names)}")
        return names

    def _build_reward_models(self, transitions: MDP, states: Indices, choices: Indices) -> dict[str, MDP]:
        names, numbers = self._get_reward_names(), self.templates.numbers
        models = {}
        for index, name in enumerate(names):
            column = self._get_number_column(index, len(names))
            state_reward_ids = column[self.ids[states]][to_segment_ids(transitions.arrays.first_choice)]
            action_reward_ids = column[self.ids[choices]] * (self.kinds[choices] == _ACTION)
            pairs, ids = np.unique(state_reward_ids * len(numbers) + action_reward_ids, return_inverse=True)
            sums = [numbers[pair // len(numbers)] + numbers[pair % len(numbers)] for pair in pairs.tolist()]
            models[name] = transitions.with_rewards(ids, sums)
        return models
