"""A context for screening candidates, which skips the kernel's check of a small model's diameter."""

from typing import cast

from exactcheck.kernel.diameter import Diameter
from exactcheck.kernel.query import Query
from exactcheck.language.context import Context
from exactcheck.solvers.diameter import compute_diameter


class ScreeningContext(Context):
    """Its results are not verdicts: verify each counterexample again in a plain `Context`."""

    def answer_query[Answer](self, query: Query[Answer]) -> Answer:
        if type(query) is Diameter and query.model.is_small:
            return cast(Answer, compute_diameter(query)[0])
        return super().answer_query(query)
