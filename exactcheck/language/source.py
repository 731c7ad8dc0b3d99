"""The text of a statement, as a file or a certificate holds it, and variants of it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from flint import fmpz

from exactcheck.errors import InputError, format_suggestion, prefix_errors
from exactcheck.language.tokens import is_name, tokenize
from exactcheck.language.trace import format_value

TABLES = ("constants", "given", "define", "let", "assume", "claim")
_VALUE_TABLES = ("constants", "given", "let")
#: Descriptive text, which has no effect on a verdict.
METADATA_KEYS = ("title", "role", "status", "citation", "differs", "caveat", "note")
SEMANTICS = ("strict", "lean")

type Formula = str | Mapping[str, str]
type _Tables = dict[str, Any]


@dataclass(frozen=True)
class Dialect:
    """The rules by which the parser and the type checker read a source."""

    is_lean: bool = False
    #: Whether the source comes from a format 1 certificate, which keeps the meaning that it was made with.
    is_format_1: bool = False
    #: An ordered set: the constructs that keep their format 1 meaning, each with that meaning.
    notes: dict[str, None] = field(default_factory=dict)

    def keeps_format_1_meaning(self, note: str) -> bool:
        """Whether a construct whose meaning has changed keeps its old one, which `note` then records."""
        if self.is_format_1:
            self.notes[note] = None
        return self.is_format_1


@dataclass(frozen=True)
class Source:
    semantics: str = "strict"
    #: Each has a "type" and a "default".
    constants: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    given: Mapping[str, str] = field(default_factory=dict)
    define: Mapping[str, str] = field(default_factory=dict)
    let: Mapping[str, str] = field(default_factory=dict)
    #: An expression, or "proved_by" with optional "refuted_by" and "text".
    assume: Mapping[str, Formula] = field(default_factory=dict)
    claim: Mapping[str, Formula] = field(default_factory=dict)
    metadata: Mapping[str, str] = field(default_factory=dict)
    #: Set only by `formats.migration`.
    is_format_1: bool = False

    def to_table(self) -> dict[str, Any]:
        """The `[statement]` table that reads back as this source."""
        semantics = {} if self.semantics == "strict" else {"semantics": self.semantics}
        return {**self.metadata, **semantics, **{x: dict(vars(self)[x]) for x in TABLES if vars(self)[x]}}

    def get_canonical_form(self) -> object:
        """Equal for two sources that differ only in metadata, spacing and the spelling of symbols."""
        return self.semantics, [_tokenize_entry(vars(self)[name]) for name in TABLES]


def _tokenize_entry(entry: str | Mapping[str, Any]) -> object:
    if isinstance(entry, str):
        return [token.text for token in tokenize(entry)]
    return [(key, _tokenize_entry(entry[key])) for key in entry if key != "text" or "proved_by" not in entry]


def describe_raw(raw: object) -> str:
    """A value from a file, briefly, for an error message."""
    if isinstance(raw, Mapping | list | tuple):
        return "a table" if isinstance(raw, Mapping) else "a list"
    return format_value(raw) if isinstance(raw, int) else repr(str(raw)[:40])


def expect_string(raw: object, key: str) -> str:
    if not isinstance(raw, str):
        raise InputError(f"{key}: expected a string, got {describe_raw(raw)}; put the text in quotes")
    return raw


def expect_table(raw: object, keys: Collection[str] | None = None) -> Mapping[str, Any]:
    """`raw` as a table, all of whose keys are among `keys` if those are given."""
    if not isinstance(raw, Mapping):
        raise InputError(f"a table is needed here, not {describe_raw(raw)}")
    for key in raw:
        if keys is not None and key not in keys:
            raise InputError(f"unknown key {key!r}{format_suggestion(str(key), keys)}")
    return raw


def expect_names(raw: object) -> list[str]:
    """One string or a list of strings, as a list."""
    names = [raw] if isinstance(raw, str) else raw
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise InputError(f'a list of names is needed, such as ["first", "second"], not {describe_raw(raw)}')
    return list(names)


def read_source(raw: Mapping[str, Any], parents: Sequence[Source] = ()) -> Source:
    """Validate a `[statement]` table, which replaces, adds or removes entries of its `parents`."""
    expect_table(raw, (*TABLES, *METADATA_KEYS, "semantics", "extends", "without"))
    if (semantics := raw.get("semantics", parents[-1].semantics if parents else "strict")) not in SEMANTICS:
        hint = format_suggestion(str(semantics), SEMANTICS)
        raise InputError(f"semantics: unknown value {semantics!r}{hint}")
    tables: _Tables = {name: {} for name in TABLES}
    metadata: dict[str, str] = {}
    for parent in parents:
        _override_entries(tables, vars(parent))
        metadata |= {key: text for key, text in parent.metadata.items() if key in ("citation", "caveat")}
    with prefix_errors("without"):
        _remove_entries(tables, expect_table(raw.get("without", {}), TABLES))
    _override_entries(tables, {name: _read_entries(name, raw.get(name, {})) for name in TABLES})
    for key in filter(raw.__contains__, METADATA_KEYS):
        metadata[key] = expect_string(raw[key], key)
    return Source(semantics, metadata={x: metadata[x] for x in METADATA_KEYS if metadata.get(x)}, **tables)


def _get_head_name(head: str) -> str:
    return head.partition("(")[0].strip()


def _override_entries(tables: _Tables, additions: Mapping[str, Any]) -> None:
    redefined = set(map(_get_head_name, additions["define"]))
    tables["define"] = {x: body for x, body in tables["define"].items() if _get_head_name(x) not in redefined}
    # Values share one namespace, so a variant may turn a variable into a let, or the reverse.
    for name in _VALUE_TABLES:
        moved = {*additions[other] for other in _VALUE_TABLES if other != name}
        tables[name] = {key: entry for key, entry in tables[name].items() if key not in moved}
    for name in TABLES:
        tables[name].update(additions[name])


def _remove_entries(tables: _Tables, without: Mapping[str, Any]) -> None:
    for name, raw in without.items():
        keys = {_get_head_name(key) if name == "define" else key: key for key in tables[name]}
        for label in dict.fromkeys(expect_names(raw)):
            if label not in keys:
                raise InputError(f"the parent has no {name}.{label}{format_suggestion(label, keys)}")
            del tables[name][keys[label]]


def _read_entries(table: str, raw: object) -> dict[str, Any]:
    with prefix_errors(table):
        entries = dict(expect_table(raw))
    for key, entry in entries.items():
        with prefix_errors(f"{table}.{key}"):
            if table in _VALUE_TABLES and not is_name(key):
                raise InputError(f"{key!r} is not a name, which has letters, digits and _, and is no keyword")
            if table == "constants":
                parts = entry if isinstance(entry, Mapping) else {"default": entry}
                entries[key] = _read_parts({"type": "real", **parts}, ("type", "default"))
            elif table in ("assume", "claim") and isinstance(entry, Mapping):
                entries[key] = _read_parts(entry, ("text", "refuted_by", "proved_by"))
            else:
                entries[key] = _read_expression(entry)
    return entries


def _read_parts(raw: Mapping[str, Any], keys: Sequence[str]) -> dict[str, str]:
    """A table of expressions, in which only the last of `keys` is required."""
    if keys[-1] not in expect_table(raw, keys):
        raise InputError(f"{keys[-1]} is missing")
    return {key: _read_expression(raw[key]) for key in keys if key in raw}


def _read_expression(raw: object) -> str:
    if not isinstance(raw, str | int):
        raise InputError(f"write the expression as one string, in quotes, not as {describe_raw(raw)}")
    return str(raw if isinstance(raw, str | bool) else fmpz(raw))
