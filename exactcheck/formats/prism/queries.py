"""Translate the queries of Storm and PRISM into expressions of the statement language."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from exactcheck.errors import InputError
from exactcheck.models.rows import abbreviate_value
from exactcheck.numbers import Infinity, Rational, format_exact, parse_number

#: Evaluates a threshold, a step bound or a discount.
type ConstantEvaluator = Callable[[str], Rational | Infinity]

MAX_STEPS = 10**18

_HEAD = r"(P|R|T|LRA|S)\s*(min|max)?\s*(?:\{([^{}]*+)\})?\s*(min|max)?\s*"
_OPERATOR = _HEAD + r"(=\s*\?|[<>]=?[^\[\]]++)\s*\["
_NUMERIC_OPERATOR = _HEAD + r"(=\s*\?|[<>]=?[-+\s0-9./eE]++)\s*\["
_QUERY = re.compile(_OPERATOR + r"(.*)\]", re.DOTALL)
_QUOTED = re.compile(r'"[^"]*"')
_PARENTHESIZED = r"\((?:[^()]" + r"|\((?:[^()]" * 8 + r")*+\)" * 9
_OPERAND = rf"(?:(?:(?:min|max|floor|ceil|round|pow|mod|log)\s*)?{_PARENTHESIZED}|[\w.]++)"
#: As in PRISM, a step bound is the longest arithmetic expression: `F<=N-1 x=2` has the bound `N-1`.
_TEMPORAL = re.compile(
    rf"([FGXU])\b\s*(?:(<=|<|>=|>|=)\s*({_OPERAND}(?:\s*[-+*/^]\s*{_OPERAND})*+)|(?=([\[{{^])))?(.*)",
    re.DOTALL,
)
_UNSUPPORTED = (
    (r"^multi\s*\(", "multi-objective queries"),
    (r"^quantile\s*\(", "quantile queries"),
    (r"^filter\s*\(", "filters"),
    (r"^<<", "game queries"),
    (r"^[AE]\s*\[", "path quantifiers (A and E)"),
    (r"\|\|", "conditional queries"),
    (rf"\[.*\b{_OPERATOR}", "nested formulas"),
    (r"\].*[;&|].*\[", "combinations of queries"),
)
_OPPOSITE = {"min": "max", "max": "min"}
_EXAMPLE = 'Pmax=? [F "goal"]'


@dataclass(frozen=True)
class Translation:
    """Expressions in `M` and in the names of `sets`."""

    #: The value at every state, and a cheaper expression for the value at the state `start`.
    vector: str
    entry: str
    #: A stationary policy that attains the value, if one always exists.
    policy: str | None = None
    #: For each name, its state formula and whether the name stands for the complement.
    sets: Mapping[str, tuple[str, bool]] = field(default_factory=dict)
    #: The value does not depend on the transitions out of the states in `sets`.
    stops_at_sets: bool = False
    uses_rewards: bool = False
    reward: str | None = None
    #: Such as ">= 1/2", for a query that asks whether a bound holds.
    bound: str = ""
    #: The query has neither min nor max, so it is defined only if every state has one action.
    needs_chain: bool = False


def is_property(query: str, is_symbolic: bool = False) -> bool:
    """Whether `query` is in the syntax of the model checkers, rather than an expression.

    `is_symbolic` is for a PRISM or JANI file. In a TOML case, `T < x[0]` may be an expression.
    """
    bare = _QUOTED.sub('""', query).strip()
    pattern = rf"{_OPERATOR}|(multi|quantile|filter)\s*\(|[AE]\s*\[" if is_symbolic else _NUMERIC_OPERATOR
    return "?" in bare or bare.startswith("<<") or re.match(pattern, bare) is not None


def translate_query(query: str, evaluate: ConstantEvaluator = parse_number) -> Translation:
    """
    >>> translate_query('Pmax=? [F<=5 "goal"]').vector
    'bounded_reach_probability(M, target, 5, "max")'
    """
    query = query.strip().removesuffix(";").rstrip()
    for pattern, kind in _UNSUPPORTED:
        if re.search(pattern, _QUOTED.sub('""', query)[:2000], re.DOTALL):
            raise InputError(f"{kind} are not supported; ask for one quantity, such as {_EXAMPLE}")
    match = _QUERY.fullmatch(query)
    if match is None or (match[2] and match[4]):
        raise InputError(f"cannot parse {abbreviate_value(query)!r}; expected a query such as {_EXAMPLE}")
    operator, direction, reward, path = match[1], match[2] or match[4], match[3], match[6].strip()
    if reward is not None and (operator != "R" or not _QUOTED.fullmatch(reward.strip())):
        got = f"{operator}{{{abbreviate_value(reward)}}}"
        raise InputError(f'a reward model is named in quotes after R, as in R{{"time"}}; got {got}')
    bound = ""
    if threshold := re.fullmatch(r"([<>]=?)(.*)", match[5], re.DOTALL):
        bound = f"{threshold[1]} {format_exact(evaluate(threshold[2]))}"
        # The bound must hold under every policy, so the worst one decides.
        direction = direction or ("min" if bound[0] == ">" else "max")
    translation = _PathTranslator(direction or "max", evaluate).translate_path(operator, path)
    return replace(
        translation, reward=reward and reward.strip()[1:-1], bound=bound, needs_chain=not direction
    )


def _check_state_formula(text: str) -> str:
    if temporal := re.search(r"\b[FGXUWR]\b", _QUOTED.sub('""', text)):
        if temporal[0] in "WR":
            raise InputError(f"weak until (W) and release (R) are not supported: {abbreviate_value(text)}")
        raise InputError(
            f"nested temporal operators (LTL) are not supported: {abbreviate_value(text.strip())}"
        )
    if not text.strip():
        raise InputError(f"a state formula is missing; expected a query such as {_EXAMPLE}")
    return text.strip()


def _index_vector(vector: str) -> Translation:
    return Translation(vector, f"{vector}[start]")


def _call_with_policy(value: str, policy: str, arguments: str) -> Translation:
    return Translation(f"{value}({arguments})", f"{value}({arguments}, start)", f"{policy}({arguments})")


@dataclass(frozen=True)
class _PathTranslator:
    """Translates the text between a query's square brackets."""

    direction: str
    evaluate: ConstantEvaluator

    def translate_path(self, operator: str, path: str) -> Translation:
        if operator == "P":
            return self.translate_probability(path)
        if operator == "R":
            return replace(self.translate_reward(path), uses_rewards=True)
        if operator == "T":
            return self.translate_total_reward("indicator_rewards(M)", path)
        gain = self.translate_gain("indicator_rewards(M, target)")
        return replace(gain, sets={"target": (_check_state_formula(path), False)})

    def parse_temporal(self, text: str) -> tuple[str, int | None, str]:
        """The operator at the start of `text`, its step bound, and its state formula."""
        match = _TEMPORAL.fullmatch(text)
        if match is None:
            _check_state_formula(text)
            raise InputError(f"expected F, G, X or U in [{abbreviate_value(text)}], as in {_EXAMPLE}")
        operator, relation, count, bracket, formula = match.groups()
        if bracket or relation not in (None, "<", "<=") or (relation and operator == "X"):
            kinds = "lower bounds, intervals and reward bounds"
            raise InputError(f"{kinds} are not supported, only F<=k, G<=k, U<=k: {abbreviate_value(text)}")
        return (
            operator,
            self.parse_steps(relation, count) if relation else None,
            _check_state_formula(formula),
        )

    def parse_steps(self, relation: str, text: str) -> int:
        count, minimum = self.evaluate(text), int(relation == "<")
        if isinstance(count, Infinity) or count.denominator != 1 or not minimum <= count < MAX_STEPS:
            expected = f"an integer from {minimum} to 10**18"
            raise InputError(
                f"{relation}{abbreviate_value(text)} is no bound on the steps; expected {expected}"
            )
        return int(count.numerator) - minimum

    def translate_reachability(self, model: str, steps: int | None, direction: str) -> Translation:
        if steps is None:
            return _call_with_policy("reach_probability", "reach_policy", f'{model}, target, "{direction}"')
        return _index_vector(f'bounded_reach_probability({model}, target, {steps}, "{direction}")')

    def translate_probability(self, path: str) -> Translation:
        until = re.search(r"\bU\b", _QUOTED.sub(lambda quoted: '"' * len(quoted[0]), path))
        operator, steps, formula = self.parse_temporal(path[until.start() :] if until else path)
        sets = {"target": (formula, operator == "G")}
        if operator == "X":
            return replace(_index_vector(f'step_probability(M, target, 1, "{self.direction}")'), sets=sets)
        if operator == "G":
            leave = self.translate_reachability("M", steps, _OPPOSITE[self.direction])
            return Translation(f"[1 - p for p in {leave.vector}]", f"1 - {leave.entry}", leave.policy, sets)
        if until:
            sets["avoid"] = (_check_state_formula(path[: until.start()]), True)
        reach = self.translate_reachability("absorbing(M, avoid)" if until else "M", steps, self.direction)
        return replace(reach, sets=sets, stops_at_sets=True)

    def translate_total_reward(self, model: str, path: str) -> Translation:
        operator, steps, formula = self.parse_temporal(path)
        if operator != "F" or steps is not None:
            raise InputError(
                f'rewards and times over [{abbreviate_value(path)}] are not supported; use [F "goal"]'
            )
        total = _call_with_policy(
            "total_reward", "total_reward_policy", f'{model}, target, "{self.direction}"'
        )
        return replace(total, sets={"target": (formula, False)}, stops_at_sets=True)

    def translate_gain(self, model: str) -> Translation:
        return _call_with_policy("optimal_gain", "gain_optimal_policy", f'{model}, "{self.direction}"')

    def translate_reward(self, path: str) -> Translation:
        if path in ("LRA", "S"):
            return self.translate_gain("M")
        if match := re.fullmatch(r"C\s*(<=|<)\s*(.+)", path):
            return _index_vector(
                f'cumulative_reward(M, {self.parse_steps(*match.groups())}, "{self.direction}")'
            )
        if match := re.fullmatch(r"Cdiscount\s*=\s*(?:\(([^()]+)\)|(.+))", path):
            discount = self.evaluate(match[1] or match[2])
            if isinstance(discount, Infinity) or not 0 <= discount < 1:
                raise InputError(f"the discount is {abbreviate_value(discount)}, but it must lie in [0, 1)")
            sign, model = ("", "M") if self.direction == "max" else ("-", "scaled_rewards(M, -1)")
            return _call_with_policy(
                f"{sign}optimal_value", "optimal_policy", f"{model}, {format_exact(discount)}"
            )
        if re.match(r"C|I\b", path):
            kind = (
                "instantaneous rewards"
                if path[0] == "I"
                else f"total rewards over [{abbreviate_value(path)}]"
            )
            raise InputError(f'{kind} are not supported; use [F "goal"], [C<=k], [Cdiscount=g] or [LRA]')
        return self.translate_total_reward("M", path)
