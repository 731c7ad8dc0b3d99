"""Add the sizes that a case's data determines to its instance. In a proof, every other variable is free."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from exactcheck.formats.cases import Case
from exactcheck.formats.instances import InstanceReader
from exactcheck.language.context import Context
from exactcheck.language.domains import Domain, ModelDomain
from exactcheck.language.tree import Node


class _SizeReader(InstanceReader):
    """Also measures a model whose entries depend on free variables, and so cannot be read yet."""

    def _iterate_counts(self, domain: Domain, raw: Any, location: str) -> Iterator[tuple[Node, int]]:
        yield from super()._iterate_counts(domain, raw, location)
        if isinstance(domain, ModelDomain) and domain.states and isinstance(raw, Mapping):
            match raw.get("P"):
                case [[*actions], *others]:
                    yield domain.states, 1 + len(others)
                    if domain.actions:
                        yield domain.actions, len(actions)


def infer_sizes(case: Case, context: Context) -> Case:
    statement, fixed = case.statement, _SizeReader(case, context).read_fixed_variables()
    sizes = {name: fixed[name] for name in fixed if name not in {*case.instance, *statement.constants}}
    return replace(case, instance={**case.instance, **sizes})
