"""Escape users' names and text for a Lean file."""

import re
from collections.abc import Iterable, Iterator
from itertools import count

#: The words that Lean 4 reads as tokens of their own, and those that Mathlib adds.
KEYWORDS = frozenset(
    """
    Prop Sort StateRefT Type abbrev at attribute axiom bif break by calc catch class coinductive continue def
    deriving do dsimproc elab else end example exists export extends finally for forall from fun generalizing
    have haveI hiding idbg if import in include inductive inferInstanceAs infix infixl infixr initialize
    instance let letI local logNamedError logNamedErrorAt logNamedWarning logNamedWarningAt macro match
    matches meta mut mutual namespace nofun nomatch noncomputable nonrec notation omit opaque open partial
    postfix prefix private protected public renaming repeat reprove return scoped seal section show simproc
    sorry structure suffices syntax then theorem throwError throwErrorAt throwNamedError throwNamedErrorAt
    try universe unless unsafe unseal until using variable where while with
    GL PiType alias assumeInstancesCommuteDummy deprecate extend_docs from_lrat guard_min_heartbeats kerodon
    lemma notation3 over recall says stacks sudo to variables whatsnew β_ ε_ η_ π
    """.split()  # noqa: SIM905
)
#: Lean has dozens of keywords with an underscore. Each has one of these parts at its start or end.
_COMPOUND_KEYWORD = re.compile(
    r"(add|assert|binder|builtin|by|cbv|dbg|declare|def|deprecated|docs|dsimproc|elab|eval|grind|include|init"
    r"|irreducible|let|library|macro|match|mod|nat|no|norm|proof|recommended|register|run|set|show|simproc"
    r"|tactic|test|unif|unlock|unset|with|without|initialize|mk_iff|to_additive|to_dual)_.*"
    r"|.*_(by|fixpoint|parser|prec|compilation|proof|rules|translation|vars|wanted)"
)
#: What generated code takes from Lean's own library, and what Lean declares beside a structure.
_LEAN_NAMES = "K Int List Option Bool String Unit True False true false some none this mk rec recOn casesOn"
_SUFFIXES = ("", "_eval", "_sound")


def is_keyword(word: str) -> bool:
    return word in KEYWORDS or _COMPOUND_KEYWORD.fullmatch(word) is not None


def make_identifier(text: str) -> str:
    """Return a Lean identifier like `text`. Letters other than Latin and Greek become code points."""
    word = re.sub(r"[\W]", "_", text)
    word = re.sub(r"[^A-Za-z0-9_α-κμ-ω]", lambda match: f"u{ord(match[0]):04x}", word).lstrip("_")
    word = word if word[:1].isalpha() else f"x{word}"
    return f"{word}'" if is_keyword(word) or word in _LEAN_NAMES.split() else word


def escape_comment(text: str) -> str:
    """Return `text` on one line, with every comment delimiter broken up."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return re.sub(r"(?<=-)(?=/)|(?<=/)(?=-)", " ", " ".join(printable.split()))


def format_string_literal(text: str) -> str:
    """Return a Lean string literal without spaces, so that a line can wrap at any space."""
    escaped = re.sub(r"[\x00-/\\\x7f-\xa0]", lambda match: f"\\x{ord(match[0]):02x}", text)
    return f'"{escaped}"'


def _iterate_variants(text: str) -> Iterator[str]:
    name = make_identifier(text)
    yield from (name, f"{name}'")
    yield from (f"{name}'{number}" for number in count(2))


class NameAllocator:
    """Allocate names such that none captures or shadows another."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self._globals = set(reserved)
        self._locals: set[str] = set()

    def allocate_global(self, text: str) -> str:
        """Allocate a top-level name, and reserve those of its evaluator and its soundness lemma."""
        taken = self._globals | self._locals
        name = next(x for x in _iterate_variants(text) if taken.isdisjoint(x + end for end in _SUFFIXES))
        self._globals.update(name + suffix for suffix in _SUFFIXES)
        return name

    def allocate_local(self, text: str, enclosing: Iterable[str]) -> str:
        """Allocate the name of a binder that lies inside the binders `enclosing`."""
        name = next(x for x in _iterate_variants(text) if x not in self._globals and x not in enclosing)
        self._locals.add(name)
        return name
