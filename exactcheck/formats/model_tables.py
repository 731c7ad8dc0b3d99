"""Read a model from its table in a case file, or from the DRN file that replaces the table."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from exactcheck.errors import InputError, prefix_errors
from exactcheck.language import types
from exactcheck.language.source import describe_raw, expect_string, expect_table
from exactcheck.language.types import Value
from exactcheck.models import MDP, SSP, Averager
lazy from exactcheck.formats.drn import read_drn

#: Takes the fields of a model, in the order of `types.MODEL_FIELDS`.
type ModelBuilder = Callable[..., Value]
#: Takes a raw number and its location.
type NumberReader = Callable[[object, str], Value]

MODEL_BUILDERS: dict[str, ModelBuilder] = {"mdp": MDP.from_rows, "ssp": SSP.from_rows, "averager": Averager}
_CLASSES = {"mdp": MDP, "ssp": SSP, "averager": Averager}


def read_model(
    kind: str, raw: Any, location: str, read: NumberReader, build: ModelBuilder, directory: Path | None
) -> Value:
    if isinstance(raw, _CLASSES[kind]):
        return raw
    if kind == "mdp" and (isinstance(raw, str) or (isinstance(raw, Mapping) and "file" in raw)):
        with prefix_errors(location):
            return _read_model_file({"file": raw} if isinstance(raw, str) else raw, directory)
    fields = types.MODEL_FIELDS[types.BasicType(kind)]
    if not isinstance(raw, Mapping):
        raise InputError(f"{location} must be a table of {', '.join(fields)}, not {describe_raw(raw)}")
    with prefix_errors(location):
        expect_table(raw, fields)
    parts = []
    for name, field in fields.items():
        if name not in raw:
            raise InputError(f"{location}.{name} is missing; an {kind} has {', '.join(fields)}")
        size = len(raw["P"]) if name == "P" and isinstance(raw["P"], list | tuple) else None
        depth = types.get_array_shape(field)[0]
        parts.append(_read_array(raw[name], depth, f"{location}.{name}", read, size))
    try:
        return build(*parts)
    except InputError as error:
        hint = _detect_transposition(parts[0]) if "P" in fields else ""
        raise InputError(f"{location}.{error}{hint}") from None


def _read_array(raw: Any, depth: int, location: str, read: NumberReader, sparse_size: int | None) -> Value:
    if depth == 1 and sparse_size is not None and isinstance(raw, Mapping):
        entries = read_sparse_entries(raw, sparse_size, location)
        return {index: read(entry, f"{location}[{index}]") for index, entry in entries.items()}
    if not isinstance(raw, list | tuple):
        hint = "; the layout is P[s][a][t] and r[s][a], even with one action" if "[" in location else ""
        raise InputError(f"{location} must be a list, not {describe_raw(raw)}{hint}")
    if depth == 1:
        return [x if type(x) is int else read(x, f"{location}[{i}]") for i, x in enumerate(raw)]
    return [_read_array(x, depth - 1, f"{location}[{i}]", read, sparse_size) for i, x in enumerate(raw)]


def read_sparse_entries(raw: Mapping[Any, Any], size: int, location: str) -> dict[int, Any]:
    """A row such as `{1 = "1/2", 7 = "1/2"}`, keyed by integers."""
    entries = {}
    for key, entry in raw.items():
        text = str(key)
        if not (text.isascii() and text.isdigit() and len(text) < 19 and int(text) < size):
            raise InputError(f"{location} has the key {text[:40]}, but the indices are 0 to {size - 1}")
        if int(text) in entries:
            raise InputError(f"{location} gives the index {int(text)} twice")
        entries[int(text)] = entry
    return entries


def _detect_transposition(table: list[list[Any]]) -> str:
    if not table or not all(block and all(type(row) is list for row in block) for block in table):
        return ""
    size = len(table[0])
    if size != len(table) and all(len(block) == size == len(row) for block in table for row in block):
        return "; P looks transposed, as P[a][s][t], and it must be P[s][a][t]"
    if all(len(block) == size and len(row) == len(table) for block in table for row in block):
        columns = [sum(block[a][t] for block in table) for a in range(size) for t in range(len(table))]
        has_invalid_row = any((sum(row) == 1) is False for block in table for row in block)
        if has_invalid_row and all((mass == 1) is True for mass in columns):
            return "; P looks transposed, as its columns sum to 1, and it must be P[s][a][t]"
    return ""


def _read_model_file(raw: Mapping[str, Any], directory: Path | None) -> MDP:
    names = {key: expect_string(text, key) for key, text in expect_table(raw, ("file", "reward")).items()}
    if directory is None:
        raise InputError(f"the model must be written out here, not named as {names['file']!r}")
    return read_drn(directory / names["file"]).get_mdp(names.get("reward"))
