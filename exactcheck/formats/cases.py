"""Case files: a statement, with an optional instance, dropped hypotheses, expected verdict and pins."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from exactcheck import catalogue
from exactcheck.errors import InputError, format_suggestion, prefix_errors
from exactcheck.formats.files import parse_toml, read_text
from exactcheck.language.domains import Domain, ListDomain, ModelDomain, RecordDomain
from exactcheck.language.functions import FunctionRegistry
from exactcheck.language.source import TABLES, Source, expect_names, expect_string, expect_table, read_source
from exactcheck.language.statement import Statement, build_statement
from exactcheck.language.verdicts import Verdict

_KEYS = ("statement", "drop", "expect", "instance", "values", "title", "labels")
_MAX_FILE_CHAIN = 32

#: For each statement file, its source and the catalogue id that it names, if any.
type _LoadedFiles = dict[Path, tuple[Source, str | None]]


@dataclass(frozen=True)
class Case:
    statement: Statement
    #: Raw data, which `formats.instances` reads. It may be partial or empty.
    instance: Mapping[str, Any] = field(default_factory=dict)
    drop: tuple[str, ...] = ()
    expect: Verdict = Verdict.HOLDS
    #: Raw data, which `verifier.pins` reads.
    pins: Mapping[str, Any] = field(default_factory=dict)
    title: str | None = None
    #: The file or id, for messages.
    name: str = "case"
    #: The base of the paths of model files. None forbids model files.
    directory: Path | None = None
    #: Raw data: named sets of states, for the queries of `solve`.
    labels: Mapping[str, Any] = field(default_factory=dict)
    #: The case file, and the statement files that it names or extends, transitively.
    source_files: tuple[Path, ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        """A statement holds closures, so it is pickled as its source. It must call no user function."""
        fields = {name: value for name, value in vars(self).items() if name != "statement"}
        return _restore_case, (self.statement.source, self.statement.id, fields)

    @property
    def input_files(self) -> list[Path]:
        """Every file that evaluating the case reads: `source_files`, and the instance's model files."""
        domains = {name: variable.domain for name, variable in self.statement.variables.items()}
        names = _find_model_files(RecordDomain(domains), self.instance)
        return [*self.source_files, *(self.directory / name for name in names if self.directory)]


def _restore_case(source: Source, id: str | None, fields: dict[str, Any]) -> Case:
    statement = catalogue.load_statement(id) if id else build_statement(source, catalogue.get_registry())
    return Case(statement, **fields)


def _find_model_files(domain: Domain, raw: Any) -> Iterator[str]:
    match domain, raw:
        case ModelDomain(), {"file": str(name)}:
            yield name
        case ModelDomain(), str(name) if not name.endswith(")"):  # A call is an expression.
            yield name
        case ListDomain(item), [*entries] if isinstance(item, ListDomain | RecordDomain | ModelDomain):
            for entry in entries:
                yield from _find_model_files(item, entry)
        case RecordDomain(fields), Mapping():
            for key, field_domain in fields.items():
                yield from _find_model_files(field_domain, raw.get(key))


def load_case(id_or_path: str | Path, vocabulary: FunctionRegistry | None = None) -> Case:
    """Read a case file, or make the case of a catalogue id, which has no instance."""
    name = str(id_or_path)
    if isinstance(id_or_path, str) and not _is_file_reference(name, Path()):
        return Case(catalogue.load_statement(name), name=name)
    path = Path(name)
    with prefix_errors(name):
        case = read_case(parse_toml(read_text(path)), name, path.parent, vocabulary)
    return replace(case, source_files=(path, *case.source_files))


def read_case(
    raw: Mapping[str, Any],
    name: str = "case",
    directory: Path = Path(),
    vocabulary: FunctionRegistry | None = None,
) -> Case:
    """Validate the tables of a case file. `vocabulary` replaces the catalogue's function registry."""
    if "statement" not in raw and "P" in raw:
        model = dict(raw)
        raw = {"labels": model.pop("labels", {}), "instance": {"M": model}}
    for key in raw.keys() & set(TABLES):
        raise InputError(f"[{key}] belongs under the statement; write [statement.{key}]")
    expect_table(raw, _KEYS)
    instance, pins, labels = (_read_table(raw, key) for key in ("instance", "values", "labels"))
    files: _LoadedFiles = {}
    reference = raw["statement"] if "statement" in raw else _declare_bare_model(instance)
    statement = _load_statement(reference, directory, vocabulary, files)
    with prefix_errors("drop"):
        drop = statement.validate_drop(expect_names(raw.get("drop", [])))
    expect, title = raw.get("expect", Verdict.HOLDS), raw.get("title")
    if expect not in (verdicts := [x for x in Verdict if x is not Verdict.REJECTED]):
        raise InputError(f"expect: unknown verdict {expect!r}{format_suggestion(str(expect), verdicts)}")
    expect, title = Verdict(expect).expectation, None if title is None else expect_string(title, "title")
    return Case(statement, instance, drop, expect, pins, title, name, directory, labels, tuple(files))


def _read_table(raw: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    with prefix_errors(key):
        return expect_table(raw.get(key, {}))


def _declare_bare_model(instance: Mapping[str, Any]) -> Mapping[str, Any]:
    if "M" not in instance:
        raise InputError('there is no statement; write statement = "an id or a file", or a [statement] table')
    is_ssp = isinstance(instance["M"], Mapping) and "c" in instance["M"]
    return {"given": {**{name: "real" for name in instance if name != "M"}, "M": "ssp" if is_ssp else "mdp"}}


def _load_statement(
    raw: object, directory: Path, vocabulary: FunctionRegistry | None, files: _LoadedFiles
) -> Statement:
    source, id = _load_source(raw, directory, (), files)
    if id and vocabulary is None:
        return catalogue.load_statement(id)
    with prefix_errors(f"statement {raw}" if isinstance(raw, str) else "statement"):
        statement = build_statement(source, vocabulary or catalogue.get_registry())
    # A user function may change the meaning of a catalogue statement, which then loses its id.
    return catalogue.load_statement(id) if id and not statement.user_functions else statement


def _is_file_reference(reference: str, directory: Path) -> bool:
    return reference.lower().endswith(".toml") or "/" in reference or (directory / reference[:200]).is_file()


def _load_source(
    raw: object, directory: Path, chain: tuple[Path, ...], files: _LoadedFiles
) -> tuple[Source, str | None]:
    """The source that `raw` contains or names, and its catalogue id if it has one."""
    if not isinstance(raw, str):
        with prefix_errors("statement"):
            table = expect_table(raw)
            for key in table.keys() & {"expect", "drop"}:
                raise InputError(f"`{key}` belongs at the top of the file, above the first [table]")
            parents = expect_names(table.get("extends", []))
            return read_source(table, [_load_source(x, directory, chain, files)[0] for x in parents]), None
    if not _is_file_reference(raw, directory):
        return catalogue.load_source(raw), raw
    with prefix_errors(raw):
        text, path = read_text(directory / raw), (directory / raw).resolve()
        if path in chain:
            raise InputError("the statement file refers to itself; one file must hold the [statement] table")
        if len(chain) > _MAX_FILE_CHAIN:
            raise InputError(f"the chain of statement files is longer than {_MAX_FILE_CHAIN}")
        if path not in files:
            table = expect_table(parse_toml(text), _KEYS)
            if "statement" not in table:
                raise InputError("the file has no statement")
            files[path] = _load_source(table["statement"], path.parent, (*chain, path), files)
        return files[path]


def list_case_files(directory: Path, *, cases_only: bool = False) -> list[Path]:
    """The TOML files directly in `directory`. `cases_only` skips those that hold only a statement."""
    files = [x for x in directory.iterdir() if x.suffix.lower() == ".toml" and not x.name.startswith(".")]
    files = sorted(file for file in files if not (cases_only and is_statement_only(file)))
    if not files:
        raise InputError(f"{directory}: there is no {'case' if cases_only else '.toml file'} in it")
    return files


def is_statement_only(file: Path) -> bool:
    try:
        raw = expect_table(parse_toml(read_text(file)), _KEYS)
    except InputError:
        return False  # The caller then loads the file, and reports the error.
    statement = raw.get("statement")
    return isinstance(statement, dict) and "given" in statement and not raw.keys() & {"instance", "values"}
