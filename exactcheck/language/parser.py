"""Parse expressions by precedence climbing. Nothing is passed to `eval`, `ast` or `sympify`."""

from exactcheck.errors import InputError
from exactcheck.language import tree
from exactcheck.language.tokens import Token, TokenStream
from exactcheck.language.tree import Loop, Node, Pattern, Step
from exactcheck.language.types import BOOL, NAT, REAL, STR
from exactcheck.numbers import INF, parse_number

#: Keeps every recursive walk of a tree well inside Python's stack.
MAX_DEPTH = 100
_TOO_DEEP = f"the expression is nested more than {MAX_DEPTH} deep; name some of its parts with `let`"

_CONDITIONAL, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _SIGN = range(8)
_LEVELS = {
    "or": _OR,
    "and": _AND,
    **dict.fromkeys(("<", "<=", ">", ">=", "==", "!=", "in", "not"), _COMPARISON),
    **dict.fromkeys(("+", "-"), _SUM),
    **dict.fromkeys(("*", "·", "/", "//", "%", "@"), _PRODUCT),
}


def parse_expression(source: str) -> Node:
    parser = Parser(source)
    node = parser.parse_full_expression()
    if parser.peek().kind == ",":
        parser.fail("unexpected comma; write decimals with a point, and lists in square brackets")
    parser.expect("end")
    return node


def _is_numeric_pair(node: Node) -> bool:
    """Whether `node` has two items in brackets, and neither is visibly something else than a number."""
    return (
        isinstance(node, tree.SequenceLiteral)
        and node.brackets in ("[]", "()")
        and not any(isinstance(x, tree.SequenceLiteral) or x.type in (BOOL, STR) for x in node.items)
    )


class Parser(TokenStream):
    depth = 0

    def parse_full_expression(self) -> Node:
        node = self.parse_subexpression()
        level = [node]
        for _ in range(MAX_DEPTH):
            if not (level := [*tree.iterate_children(parent) for parent in level]):
                return node
        raise InputError(_TOO_DEEP)

    def increase_depth(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self.fail(_TOO_DEEP)

    def parse_subexpression(self, level: int = _CONDITIONAL) -> Node:
        """An expression whose operators bind at least as tightly as `level`."""
        self.increase_depth()
        start = self.peek()
        node = self._parse_operand(level)
        while (next_level := _LEVELS.get(self.peek().kind, -1)) >= level:
            node = self._parse_chain(node, next_level, start)
        if level == _CONDITIONAL and self.accept("if"):
            condition = self.parse_subexpression(_OR)
            self.expect("else")
            otherwise = self.parse_subexpression()
            node = tree.Conditional(condition, node, otherwise, text=self.get_text_from(start))
        self.depth -= 1
        return node

    def _parse_chain(self, first: Node, level: int, start: Token) -> Node:
        steps = []
        while _LEVELS.get(self.peek().kind) == level:
            operator = self.advance().kind
            if operator == "not":
                operator += " " + self.expect("in").kind
            is_membership = operator.endswith("in")
            operand = self.parse_collection() if is_membership else self.parse_subexpression(level + 1)
            steps.append(Step(operator, operand))
        text = self.get_text_from(start)
        if level <= _AND:
            return tree.Connective(steps[0].operator, (first, *(step.operand for step in steps)), text=text)
        return (tree.Comparison if level == _COMPARISON else tree.Arithmetic)(first, tuple(steps), text=text)

    def parse_collection(self) -> Node:
        """The right operand of `in`. Only membership ignores order and duplicates, so only it takes a set."""
        start = self.peek()
        if not self.accept("{"):
            return self.parse_subexpression(_SUM)
        members = self.parse_separated(self.parse_subexpression, "}")
        if _LEVELS.get(self.peek().kind, -1) > _COMPARISON:
            self.fail("a set takes no arithmetic; put the test in parentheses, or use a list")
        return tree.SequenceLiteral(members, text=self.get_text_from(start))

    def _parse_operand(self, level: int) -> Node:
        start = self.peek()
        if level <= _NOT and self.accept("not"):
            return tree.Not(self.parse_subexpression(_NOT), text=self.get_text_from(start))
        if self.accept("-"):
            return tree.Negation(self.parse_subexpression(_SIGN), text=self.get_text_from(start))
        if self.accept("+"):
            return self.parse_subexpression(_SIGN)
        node = self._parse_atom()
        while self.peek().kind in ("[", "."):
            node = self._parse_suffix(node, start)
        if self.peek().kind == "superscript":
            return tree.Power(node, parse_expression(self.advance().text), text=self.get_text_from(start))
        if self.accept("**"):
            return tree.Power(node, self.parse_subexpression(_SIGN), text=self.get_text_from(start))
        return node

    def _parse_suffix(self, base: Node, start: Token) -> Node:
        if self.advance().kind == ".":
            return tree.Field(base, self.expect("name").text, text=self.get_text_from(start))
        first = None if self.peek().kind == ":" else self.parse_subexpression()
        if first is not None and self.peek().kind != ":":
            if self.peek().kind == ",":
                self.fail("write two indices as A[i][j]")
            self.expect("]")
            return tree.Index(base, first, text=self.get_text_from(start))
        self.expect(":")
        stop = None if self.peek().kind in (":", "]") else self.parse_subexpression()
        stride = self.parse_subexpression() if self.accept(":") and self.peek().kind != "]" else None
        self.expect("]")
        return tree.Slice(base, first, stop, stride, text=self.get_text_from(start))

    def _parse_atom(self) -> Node:
        if self.peek().kind not in ("number", "inf", "True", "False", "string", "name", "(", "[", "{"):
            self.fail_expecting("a value")
        token = self.advance()
        match token.kind:
            case "number":
                return self._parse_number(token)
            case "inf":
                return tree.Literal(INF, text=self.get_text_from(token), type=REAL)
            case "True" | "False":
                return tree.Literal(token.kind == "True", text=token.text, type=BOOL)
            case "string":
                return tree.Literal(token.text[1:-1], text=token.text, type=STR)
            case "name" if self.accept("("):
                arguments = self.parse_separated(self._parse_argument, ")")
                return tree.UnresolvedCall(token.text, arguments, text=self.get_text_from(token))
            case "name":
                return tree.Name(token.text, text=token.text)
            case "{":
                fields = self.parse_fields(self.parse_subexpression, "}")
                return tree.Record(tuple(fields), tuple(fields.values()), text=self.get_text_from(token))
        return self._parse_bracketed(token)

    def _parse_number(self, token: Token) -> Node:
        try:
            value = parse_number(token.text)
        except InputError as error:
            self.fail(str(error), token)
        if token.text.replace("_", "").isdecimal():
            return tree.Literal(int(value), text=token.text, type=NAT)  # type: ignore[arg-type]
        return tree.Literal(value, text=token.text, type=REAL)

    def _parse_bracketed(self, opening: Token) -> Node:
        is_tuple = opening.kind == "("
        closing = ")" if is_tuple else "]"
        if self.accept(closing):
            return tree.SequenceLiteral((), text=self.get_text_from(opening))
        first = self.parse_subexpression()
        if self.peek().kind == "for":
            loops = self._parse_loops()
            self.expect(closing)
            return tree.Comprehension(first, loops, text=self.get_text_from(opening))
        if not self.accept(","):
            self.expect(closing)
            return first if is_tuple else tree.SequenceLiteral((first,), text=self.get_text_from(opening))
        items = [first]
        if self.peek().kind != closing:
            items.append(self.parse_subexpression())
            if self.peek().kind in (")", "]"):
                closing = self.peek().kind
            elif not self.accept(","):
                self.fail_expecting(f"`,` or `{closing}`")
        items += self.parse_separated(self.parse_subexpression, closing)
        brackets = opening.kind + closing if len(items) == 2 else ""
        return tree.SequenceLiteral(tuple(items), is_tuple, brackets, text=self.get_text_from(opening))

    def _parse_argument(self) -> Node:
        """An argument of a call, which may be a generator."""
        start = self.peek()
        body = self.parse_subexpression()
        if self.peek().kind != "for":
            return body
        return tree.Comprehension(body, self._parse_loops(), text=self.get_text_from(start))

    def _parse_loops(self) -> tuple[Loop, ...]:
        loops, depth = [], self.depth
        while self.accept("for"):
            self.increase_depth()
            pattern = self.parse_pattern()
            keyword = self.expect("in")
            items, filters = self.parse_subexpression(_OR), []
            if self.source[keyword.start] == "∈" and isinstance(pattern, str) and _is_numeric_pair(items):
                self.reject_interval_loop(keyword, items)
            while self.accept("if"):
                self.increase_depth()
                filters.append(self.parse_subexpression(_OR))
            loops.append(Loop(pattern, items, tuple(filters)))
        self.depth = depth
        return tuple(loops)

    def reject_interval_loop(self, keyword: Token, pair: Node) -> None:
        """`for x in [0, 1]` is Python's loop over two values, but with `∈` it reads as an interval."""
        self.fail(
            f"a loop cannot range over the interval {pair.text}; declare a variable of type "
            f"`real in {pair.text}` for the interval, or write `in {pair.text}` for the two values",
            keyword,
        )

    def parse_pattern(self) -> Pattern:
        self.increase_depth()
        parts: list[Pattern] = []
        while not parts or self.accept(","):
            if self.accept("("):
                parts.append(self.parse_pattern())
                self.expect(")")
            else:
                parts.append(self.expect("name").text)
        self.depth -= 1
        return parts[0] if len(parts) == 1 else tuple(parts)
