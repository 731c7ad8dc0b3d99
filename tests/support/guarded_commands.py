"""Random guarded-command programs, their PRISM and JANI text, and a brute-force explorer in `Fraction`.

An expression is a variable name, a bool, an int, a `Fraction`, or a tuple `(operator, *operands)`.
"""

import json
import math
import operator
from collections import Counter
from fractions import Fraction
from itertools import product
from typing import NamedTuple

LOW, HIGH = -2, 2
#: From PRISM's manual and grammar, in order of increasing precedence.
PRECEDENCE = [["?"], ["=>"], ["<=>"], ["|"], ["&"], ["!"], ["=", "!="], ["<", "<=", ">", ">="]]
PRECEDENCE += [["+", "-"], ["*", "/"], ["^"], ["neg"]]
LEVEL = {symbol: level for level, symbols in enumerate(PRECEDENCE) for symbol in symbols}
FUNCTIONS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "^": operator.pow,
    "neg": operator.neg,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
    "<=>": operator.eq,
    "!": operator.not_,
    "&": operator.and_,
    "|": operator.or_,
    "=>": operator.le,
    "min": min,
    "max": max,
    "floor": math.floor,
    "ceil": math.ceil,
    "mod": operator.mod,
    "/": Fraction,
    "?": lambda condition, then, otherwise: then if condition else otherwise,
}
JANI_SYMBOLS = {"|": "∨", "&": "∧", "!": "¬", "=>": "⇒", "<=>": "=", "!=": "≠", "<=": "≤", ">=": "≥"}
JANI_SYMBOLS |= {"mod": "%", "^": "pow"}


class Command(NamedTuple):
    action: str
    guard: object
    #: Pairs of a probability and a mapping from variables to their next values.
    updates: list


class Program(NamedTuple):
    kind: str
    #: Module `i` owns the variable `x{i}`, which starts at 0.
    modules: list
    #: Triples of an action (None for a state reward), a guard and a value.
    rewards: list

    @property
    def variables(self):
        return [f"x{index}" for index in range(len(self.modules))]


def generate_expression(rng, names, kind, depth):
    def generate(kind):
        return generate_expression(rng, names, kind, depth - 1)

    if kind == "bool":
        if depth <= 0:
            return (rng.choice(["<", "<=", ">", ">=", "=", "!="]), rng.choice(names), rng.randint(0, 1))
        symbol = rng.choice(["&", "|", "=>", "=>", "<=>", "!", "?", "<=", "=", ">"])
        operand_kind = "real" if symbol in ("<=", "=", ">") else "bool"
        return (symbol, *(generate(operand_kind) for _ in range({"!": 1, "?": 3}.get(symbol, 2))))
    if depth <= 0:
        decimals = [Fraction(rng.randint(1, 30), 10)] * 2 if kind == "real" else []
        return rng.choice([*names, rng.randint(0, 3), *decimals])
    symbol = rng.choice(["+", "-", "*", "min", "max", "neg", "^", "?", "mod", "floor", "ceil", "/"])
    if symbol == "/" and kind == "real":
        return ("/", generate(kind), rng.randint(1, 7))
    match symbol:
        case "mod" | "/":
            return ("mod", generate("int"), rng.randint(1, 4))
        case "^":
            return ("^", generate(kind), rng.choice([2, 3, ("^", 2, 1), 35]))
        case "floor" | "ceil":
            return (symbol, generate("real"))
        case "neg":
            return (symbol, generate(kind))
        case "?":
            return (symbol, generate("bool"), generate(kind), generate(kind))
    return (symbol, generate(kind), generate(kind))


def generate_program(rng, depth=2):
    names = [f"x{index}" for index in range(rng.randint(1, 3))]

    def generate_command(variable):
        def generate_update():
            value = generate_expression(rng, names, "int", depth)
            return {variable: ("-", ("mod", ("+", value, rng.randint(2, 6)), HIGH - LOW + 1), -LOW)}

        weight = ("/", ("+", rng.choice(names), -LOW), HIGH - LOW + rng.randint(0, 1))
        updates = [(weight, generate_update()), (("-", 1, weight), rng.choice([{}, generate_update()]))]
        guard = generate_expression(rng, names, "bool", rng.randint(0, depth))
        return Command(
            rng.choice(["", "", "a", "b"]), guard, rng.choice([updates, updates, [(1, generate_update())]])
        )

    modules = [[generate_command(name) for _ in range(rng.randint(2, 4))] for name in names]
    actions = sorted({command.action for module in modules for command in module})
    rewards = [
        (action, generate_expression(rng, names, "bool", 0), generate_expression(rng, names, "real", 1))
        for action in [None, None, *rng.choices(actions, k=2)]
    ]
    return Program(rng.choice(["mdp", "dtmc"]), modules, rewards)


def evaluate_expression(node, state):
    if isinstance(node, tuple):
        return FUNCTIONS[node[0]](*(evaluate_expression(operand, state) for operand in node[1:]))
    return state[node] if isinstance(node, str) else node


def format_expression(node, minimum=0):
    """PRISM text with only the parentheses that its precedence rules need."""
    if isinstance(node, Fraction):
        return f"{node * 10 // 10}.{node * 10 % 10}"
    if not isinstance(node, tuple):
        return str(node).lower()
    symbol, *operands = node
    if symbol not in LEVEL:
        return f"{symbol}({', '.join(map(format_expression, operands))})"
    level = LEVEL[symbol]
    is_right_associative = symbol in ("?", "=>", "^") or len(operands) == 1
    tight = len(operands) - 1 if is_right_associative else 0
    parts = [format_expression(x, level + (index != tight)) for index, x in enumerate(operands)]
    if symbol == "?":
        text = "{} ? {} : {}".format(*parts)
    else:
        text = f" {symbol} ".join(parts) if len(parts) == 2 else symbol.replace("neg", "-") + parts[0]
    return f"({text})" if level < minimum else text


def format_prism(program):
    def format_update(weight, update):
        assignments = " & ".join(f"({name}'={format_expression(value)})" for name, value in update.items())
        return f"{format_expression(weight)} : {assignments or 'true'}"

    lines = [program.kind]
    for name, module in zip(program.variables, program.modules, strict=True):
        lines += [f"module m_{name}", f"{name} : [{LOW}..{HIGH}] init 0;"]
        for action, guard, updates in module:
            lines.append(
                f"[{action}] {format_expression(guard)} -> {' + '.join(format_update(*x) for x in updates)};"
            )
        lines.append("endmodule")
    lines.append('rewards "r"')
    for action, guard, value in program.rewards:
        prefix = "" if action is None else f"[{action}] "
        lines.append(f"{prefix}{format_expression(guard)} : {format_expression(value)};")
    return "\n".join([*lines, "endrewards", ""])


def convert_to_jani(node):
    if isinstance(node, Fraction):
        return float(node)  # JSON has its shortest decimal, which is exact for tenths.
    if not isinstance(node, tuple):
        return node
    symbol, operands = node[0], [convert_to_jani(operand) for operand in node[1:]]
    if symbol == "neg":
        symbol, operands = "-", [0, *operands]
    keys = {1: ["exp"], 2: ["left", "right"], 3: ["if", "then", "else"]}[len(operands)]
    return {
        "op": "ite" if symbol == "?" else JANI_SYMBOLS.get(symbol, symbol),
        **dict(zip(keys, operands, strict=True)),
    }


def format_jani(program):
    """The action rewards go on the edges of the first module that has the action."""

    def sum_rewards(action):
        total = 0
        for _, guard, value in (item for item in program.rewards if item[0] == action):
            total = ("+", total, ("?", guard, value, 0))
        return {"ref": "r", "value": convert_to_jani(total)}

    alphabets = [{command.action for command in module} for module in program.modules]
    automata = []
    for index, module in enumerate(program.modules):
        edges = []
        for action, guard, updates in module:
            has_reward = not action or not any(action in alphabet for alphabet in alphabets[:index])
            destinations = [
                {
                    "location": "l",
                    "probability": {"exp": convert_to_jani(weight)},
                    "assignments": [{"ref": name, "value": convert_to_jani(x)} for name, x in update.items()]
                    + [sum_rewards(action)] * has_reward,
                }
                for weight, update in updates
            ]
            edge = {"location": "l", "guard": {"exp": convert_to_jani(guard)}, "destinations": destinations}
            edges.append(edge | ({"action": action} if action else {}))
        location = {"name": "l", "transient-values": [sum_rewards(None)] * (index == 0)}
        automata.append(
            {"name": f"m{index}", "locations": [location], "initial-locations": ["l"], "edges": edges}
        )
    actions = sorted(set().union(*alphabets) - {""})
    bounded = {"kind": "bounded", "base": "int", "lower-bound": LOW, "upper-bound": HIGH}
    variables = [{"name": name, "type": bounded, "initial-value": 0} for name in program.variables]
    variables.append({"name": "r", "type": "real", "transient": True, "initial-value": 0})
    system = {
        "elements": [{"automaton": automaton["name"]} for automaton in automata],
        "syncs": [{"synchronise": [x if x in alphabet else None for alphabet in alphabets]} for x in actions],
    }
    header = {
        "jani-version": 1,
        "name": "random",
        "type": program.kind,
        "actions": [{"name": x} for x in actions],
    }
    return json.dumps(header | {"variables": variables, "automata": automata, "system": system})


def list_choices(program, values):
    """The pairs of a distribution and a reward in the state with these `values`."""
    state = dict(zip(program.variables, values, strict=True))

    def compute_reward(action):
        items = [item[1:] for item in program.rewards if item[0] == action]
        return sum(
            evaluate_expression(value, state) for guard, value in items if evaluate_expression(guard, state)
        )

    enabled = [[x for x in module if evaluate_expression(x.guard, state)] for module in program.modules]
    combinations = [(command,) for module in enabled for command in module if not command.action]
    for action in "ab":
        partners = [i for i, module in enumerate(program.modules) if any(x.action == action for x in module)]
        if partners:
            combinations += product(*([x for x in enabled[i] if x.action == action] for i in partners))
    choices = []
    for commands in combinations:
        distribution = Counter()
        for updates in product(*(command.updates for command in commands)):
            changes = {
                name: evaluate_expression(x, state) for _, update in updates for name, x in update.items()
            }
            distribution[tuple((state | changes).values())] += math.prod(
                evaluate_expression(p, state) for p, _ in updates
            )
        choices.append((+distribution, compute_reward(None) + compute_reward(commands[0].action)))
    if program.kind == "dtmc" and choices:
        total = sum((distribution for distribution, _ in choices), Counter())
        average = {successor: Fraction(p, len(choices)) for successor, p in total.items()}
        return [(average, Fraction(sum(reward for _, reward in choices), len(choices)))]
    return choices or [({values: 1}, compute_reward(None))]


def explore_program(program):
    """For each reachable state, its choices as a sorted list of sorted distributions with their rewards."""
    graph, pending = {}, [(0,) * len(program.modules)]
    while pending:
        if (state := pending.pop()) not in graph:
            choices = list_choices(program, state)
            graph[state] = sorted((sorted(distribution.items()), reward) for distribution, reward in choices)
            pending += [successor for distribution, _ in choices for successor in distribution]
    return graph
