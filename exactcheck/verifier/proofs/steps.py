"""Read the fields of a proof step, which is untrusted JSON."""

import reprlib
from collections.abc import Iterator, Mapping
from typing import Any

from exactcheck.errors import CertificateError
from exactcheck.verifier.proofs.elementary import require_defined
from exactcheck.verifier.proofs.region import Region
from exactcheck.verifier.proofs.signs import ANY, RELATIONS, Signs, format_relation
from exactcheck.verifier.proofs.term_parser import parse_term
from exactcheck.verifier.proofs.terms import Generator, SymbolicTerm

type Step = Mapping[str, Any]


def read_field[Kind](step: object, name: str, kind: type[Kind], default: Kind | None = None) -> Kind:
    value = step.get(name, default) if isinstance(step, dict) else None
    if not isinstance(value, kind):
        expected = f"the field {name!r}, of type {kind.__name__}"
        raise CertificateError(f"a proof step needs {expected}, got {reprlib.repr(value)}")
    return value


def read_term(text: object) -> SymbolicTerm:
    if not isinstance(text, str):
        raise CertificateError(f"a term of a proof must be a string, got {reprlib.repr(text)}")
    try:
        return parse_term(text)
    except (ValueError, ZeroDivisionError) as error:
        raise CertificateError(f"the proof has the malformed term {reprlib.repr(text)}: {error}") from error


def read_defined_term(region: Region, text: object) -> SymbolicTerm:
    require_defined(region, term := read_term(text))
    return term


def read_term_field(region: Region, step: object, name: str) -> SymbolicTerm:
    return read_defined_term(region, read_field(step, name, str))


def read_term_list(region: Region, step: object, name: str) -> list[SymbolicTerm]:
    return [read_defined_term(region, text) for text in read_field(step, name, list)]


def read_generator(text: object) -> Generator:
    term = read_term(text)
    if not term.generators or term.generators[0].term != term:
        raise CertificateError(f"{term} is neither a variable nor an atom")
    return term.generators[0]


def read_variable(text: object) -> Generator:
    generator = read_generator(text)
    if generator.kind is not None:
        raise CertificateError(f"{generator.text} is not a variable")
    return generator


def read_relation(text: object) -> Signs:
    if not isinstance(text, str) or text not in RELATIONS:
        raise CertificateError(f"a relation must be one of {', '.join(RELATIONS)}, got {reprlib.repr(text)}")
    return RELATIONS[text]


def read_cases(region: Region, step: Step) -> Iterator[tuple[Region, Step]]:
    """Yield each part of the region in a `split`, with its proof. The parts must cover every sign."""
    term = read_term_field(region, step, "on")
    proofs = read_field(step, "cases", dict)
    parts = {text: read_relation(text) for text in proofs}
    if missing := region.get_signs(term).difference(*parts.values()):
        where = "" if missing == ANY else f" where {term} {format_relation(missing)} 0"
        raise CertificateError(f"the cases of a split leave a gap{where}")
    for text, signs in parts.items():
        yield region.assume(term, signs), read_field(proofs, text, dict)
