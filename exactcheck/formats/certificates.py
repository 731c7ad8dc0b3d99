"""The JSON form of certificates, which docs/specification/formats.md specifies."""

import dataclasses
import json
import re
from collections import Counter
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from flint import fmpq, fmpz

from exactcheck import catalogue
from exactcheck.errors import CertificateError, InputError, prefix_errors
from exactcheck.formats.cases import Case
from exactcheck.formats.files import read_text
from exactcheck.formats.migration import migrate_instance, migrate_source
from exactcheck.kernel.query import Query, Witness
from exactcheck.language.functions import FunctionRegistry
from exactcheck.language.source import describe_raw, expect_names, expect_table, read_source
from exactcheck.language.statement import build_statement
from exactcheck.language.verdicts import Verdict
from exactcheck.runtime.output import write_file

FORMAT = 2
Certificate = dict[str, Any]

_REQUIRED = ("format", "statement", "drop", "instance", "values", "witnesses", "verdict")
_OPTIONAL = ("functions", "proof")
_NUMBER = re.compile(r"(-?[0-9]+)(?:/([1-9][0-9]*))?")
#: Every JSON reader keeps integers up to here exact.
_MAX_JSON_INTEGER = 2**53


def make_certificate(
    case: Case,
    instance: Mapping[str, Any],
    verdict: Verdict,
    values: Mapping[str, Any],
    witnesses: Mapping[Query[Any], Witness],
) -> Certificate:
    """`instance` and `values` are plain data, as `formats.writing` makes them."""
    statement = case.statement
    certificate = {
        "format": 1 if statement.source.is_format_1 else FORMAT,
        "statement": ({"id": statement.id} if statement.id else {}) | statement.source.to_table(),
        "drop": list(case.drop),
        "instance": dict(instance),
        "values": dict(values),
        "witnesses": [
            {"kind": query.kind, "question": compute_digest(query), "witness": _encode_witness(witness)}
            for query, witness in witnesses.items()
        ],
        "verdict": verdict,
    }
    return certificate | ({"functions": statement.user_functions} if statement.user_functions else {})


def write_certificate(path: Path, certificate: Certificate) -> None:
    lines = [f"{json.dumps(key)}: {json.dumps(part)}" for key, part in certificate.items()]
    write_file(path, "{" + ",\n ".join(lines) + "}\n")


def load_certificate(path: Path) -> Certificate:
    with prefix_errors(str(path)):
        text = read_text(path)
        try:
            certificate = json.loads(text, parse_float=str, object_pairs_hook=_reject_duplicate_keys)
        except (ValueError, RecursionError) as error:
            raise InputError(f"not a whole certificate ({error}); write one with --certificate") from None
        return require_format(certificate)


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """With a key given twice, a reader of the file could see one value while we check the other."""
    table = dict(pairs)
    if len(table) < len(pairs):
        raise ValueError(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} appears twice")
    return table


def require_format(certificate: object) -> Certificate:
    if not isinstance(certificate, dict) or "format" not in certificate:
        raise InputError("not a certificate, as it has no `format`; write one with --certificate")
    if type(number := certificate["format"]) is not int or number not in (1, FORMAT):
        raise InputError(f"the format is {number!r:.20}, not 1 or {FORMAT}; it may need a newer exactcheck")
    return certificate


def read_certified_case(certificate: Certificate, vocabulary: FunctionRegistry | None = None) -> Case:
    """The case of a certificate, with its values as pins and its verdict as `expect`."""
    expect_table(certificate, (*_REQUIRED, *_OPTIONAL))
    for key in _REQUIRED:
        if key not in certificate:
            raise InputError(f"`{key}` is missing")
    is_format_1 = certificate["format"] == 1
    if (user_functions := expect_names(certificate.get("functions", []))) and vocabulary is None:
        names = ", ".join(user_functions)
        raise InputError(f"it depends on the user's functions {names}; check it from Python, with those")
    with prefix_errors("statement"):
        table = dict(expect_table(certificate["statement"]))
        id = table.pop("id", None)
        if "extends" in table:
            raise InputError(f"it must be written out, not extend {table['extends']!r:.100}")
        source = migrate_source(read_source(table)) if is_format_1 else read_source(table)
        if id is None:
            statement = build_statement(source, (user_functions and vocabulary) or catalogue.get_registry())
        elif source.get_canonical_form() == catalogue.load_source(str(id)).get_canonical_form():
            statement = catalogue.load_statement(id)
        else:
            raise CertificateError(f"the statement is not the catalogue's {id}")
    if statement.user_functions != user_functions:
        raise CertificateError(f"`functions` is {user_functions}, but it calls {statement.user_functions}")
    if (verdict := certificate["verdict"]) not in list(Verdict):
        raise InputError(f"verdict: unknown value {verdict!r:.100}")
    drop = statement.validate_drop(expect_names(certificate["drop"]))
    instance, values = expect_table(certificate["instance"]), expect_table(certificate["values"])
    instance = migrate_instance(instance, source) if is_format_1 else instance
    return Case(statement, instance, drop, Verdict(verdict), values, name="certificate")


def read_witnesses(certificate: Certificate) -> dict[tuple[str, str], Any]:
    """The witnesses by the kind and digest of their queries. Nothing else is validated."""
    entries = certificate["witnesses"]
    if not isinstance(entries, list):
        raise InputError(f"`witnesses` must be a list, not {describe_raw(entries)}")
    tables = [expect_table(entry, ("kind", "question", "witness")) for entry in entries]
    return {(str(x.get("kind")), str(x.get("question"))): _decode_witness(x.get("witness")) for x in tables}


def compute_digest(query: Query[Any]) -> str:
    """The lookup key of a query's witness. It is untrusted: the kernel checks the witness itself."""
    return sha256(_canonicalize(query).encode()).hexdigest()[:32]


def _canonicalize(part: Any) -> str:
    if hasattr(part, "digest"):
        return str(part.digest)
    if dataclasses.is_dataclass(part):
        return _canonicalize(tuple(getattr(part, field.name) for field in dataclasses.fields(part)))
    if isinstance(part, tuple | frozenset):
        return f"({','.join(map(_canonicalize, part if isinstance(part, tuple) else sorted(part)))})"
    return str(fmpz(part) if type(part) is int else part)


def _encode_witness(part: Any) -> Any:
    if isinstance(part, fmpq | fmpz | int) and not isinstance(part, bool):
        number = fmpq(part)
        return int(number.p) if number.q == 1 and abs(number.p) <= _MAX_JSON_INTEGER else str(number)
    if isinstance(part, Mapping):
        return {str(key): _encode_witness(entry) for key, entry in part.items()}
    if isinstance(part, list | tuple):
        return list(map(_encode_witness, part))
    if hasattr(part, "tolist"):
        return _encode_witness(part.tolist())
    return part


def _decode_witness(part: Any) -> Any:
    if isinstance(part, list):
        return [entry if type(entry) is int else _decode_witness(entry) for entry in part]
    if isinstance(part, dict):
        return {key: _decode_witness(entry) for key, entry in part.items()}
    if isinstance(part, str) and (number := _NUMBER.fullmatch(part)):
        return fmpq(fmpz(number[1]), fmpz(number[2])) if number[2] else int(fmpz(number[1]))
    return part
