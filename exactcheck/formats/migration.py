"""Migrate the text of a format 1 certificate, so that it shows the meaning that it was made with.

In format 1, `x in [a, b]` and `x in (a, b)` always tested a list of two values. They are rewritten as
`x in {a, b}`. The differences that have no such spelling are kept, and noted, by `language.source.Dialect`.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from exactcheck.errors import InputError
from exactcheck.language import tree
from exactcheck.language.domains import DomainParser
from exactcheck.language.source import Dialect, Source
from exactcheck.language.tokens import Token


def migrate_source(source: Source) -> Source:
    def migrate_formula(formula: Any) -> Any:
        if isinstance(formula, str):
            return _rewrite(formula)
        return {key: text if key == "text" else _rewrite(text) for key, text in formula.items()}

    constants = {
        name: {"type": _rewrite(x["type"], DomainParser.parse_declaration), "default": _rewrite(x["default"])}
        for name, x in source.constants.items()
    }
    given = {name: _rewrite(text, DomainParser.parse_declaration) for name, text in source.given.items()}
    tables: dict[str, Any] = {
        table: {name: migrate_formula(formula) for name, formula in vars(source)[table].items()}
        for table in ("define", "let", "assume", "claim")
    }
    return replace(source, is_format_1=True, constants=constants, given=given, **tables)


def migrate_instance(raw: Any, source: Source) -> Any:
    """Rewrite the expressions in an instance. The options of a `one_of` are data, and are kept."""
    if isinstance(raw, Mapping):
        return {key: migrate_instance(part, source) for key, part in raw.items()}
    if isinstance(raw, list):
        return [migrate_instance(part, source) for part in raw]
    if not isinstance(raw, str) or (rewritten := _rewrite(raw)) == raw:
        return raw
    declarations = [*source.given.values(), *(x["type"] for x in source.constants.values())]
    return raw if any(f'"{raw}"' in text or f"'{raw}'" in text for text in declarations) else rewritten


def _rewrite(text: str, parse: Callable[[DomainParser], object] = DomainParser.parse_full_expression) -> str:
    if "in" not in text and "∈" not in text:
        return text
    try:
        parser = _Format1Parser(text)
        parse(parser)
    except InputError:
        return text  # Reading the certificate reports the error, with its location.
    for start, end, replacement in reversed(parser.edits):
        text = text[:start] + replacement + text[end:]
    return text


class _Format1Parser(DomainParser):
    def __init__(self, source: str) -> None:
        super().__init__(source, Dialect(is_format_1=True))
        #: Disjoint spans of `source`, in order, each with its replacement.
        self.edits: list[tuple[int, int, str]] = []

    def parse_collection(self) -> tree.Node:
        start, edit_count = self.peek().start, len(self.edits)
        node = super().parse_collection()
        if isinstance(node, tree.SequenceLiteral) and node.brackets in ("[]", "()"):
            members = ", ".join(_rewrite(item.text) for item in node.items)
            self.edits[edit_count:] = [(start, self.peek(-1).end, f"{{{members}}}")]
        return node

    def reject_interval_loop(self, keyword: Token, pair: tree.Node) -> None:
        before, after = self.source[: keyword.start].rstrip(" "), self.source[keyword.end :].lstrip(" ")
        self.edits.append((len(before), len(self.source) - len(after), " in "))
        self.edits.sort()
