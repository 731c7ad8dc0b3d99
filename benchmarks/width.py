"""Time every command, and every quantity through Python, on an input and on one ten times larger.

    python -m benchmarks.width commands
    python -m benchmarks.width quantities [--only REGEX] [--slowest 12]

Times are CPU seconds, and the tables are Markdown.
"""

import argparse
import re
import resource
import subprocess
import sys
import tempfile
import time
from fractions import Fraction
from functools import cache
from pathlib import Path
from random import Random

import exactcheck
from benchmarks.processes import ROOT
from exactcheck.errors import EvaluationError
from exactcheck.formats.writing import format_toml_lines
from exactcheck.language.functions import list_functions, list_modules

SIZES = (10, 100)
#: Constructors, list functions, and functions whose time is exponential in the size by design.
NOT_QUANTITIES = ("arithmetic", "lists", "structure", "mdp", "ssp", "kron", "count_tables", "laplace_mass")


def generate_distribution(rng, size, support=None):
    weights = dict.fromkeys(range(size), 0) | {i: rng.randint(1, 12) for i in support or range(size)}
    return [Fraction(weight, sum(weights.values())) for weight in weights.values()]


def generate_transitions(rng, size):
    """Three actions, each with four successors, among which is the next state."""
    supports = [[{(s + 1) % size, *rng.sample(range(size), 3)} for _ in range(3)] for s in range(size)]
    return [[generate_distribution(rng, size, sorted(support)) for support in row] for row in supports]


@cache
def generate_arguments(size):
    """A value for each parameter, by its name and type or by its name alone."""
    rng = Random(size)

    def generate_vector(length=size):
        return [Fraction(rng.randint(1, 12), 4) for _ in range(length)]

    table, rewards, square = (
        generate_transitions(rng, size),
        [generate_vector(3) for _ in range(size)],
        [generate_vector() for _ in range(size)],
    )
    substochastic = [[[p * Fraction(9, 10) for p in row] for row in rows] for rows in table]
    symmetric = [[square[i][j] + square[j][i] for j in range(size)] for i in range(size)]
    return {
        "M": exactcheck.MDP(table, rewards),
        "M: ssp": exactcheck.SSP(substochastic, rewards),
        "A: averager": exactcheck.Averager(generate_vector(), [0] * size, [rows[0] for rows in table]),
        "P": [rows[0] for rows in table],
        "A": symmetric,
        "pi": [rng.randrange(3) for _ in range(size)],
        **{name: generate_vector() for name in ("V", "b", "c", "u", "v", "h", "x", "values")},
        **{name: generate_distribution(rng, size) for name in ("p", "q", "start", "centre")},
        **dict.fromkeys(("gamma", "radius", "factor", "level"), Fraction(7, 8)),
        **dict.fromkeys(("n", "H", "steps", "k", "p: real", "x: real"), 3),
        "targets": [0],
        "states": [0],
        "target": 0,
        "direction": "min",
        "law": [(1, 1)],
    }


def list_calls():
    """One overload of each quantity for each kind of model."""
    seen = set()
    for module in list_modules("exactcheck.language.vocabulary"):
        for function in list_functions(module):
            parameters = list(function.signature.parameters.items())[: function.required_count]
            title = function.name + " (ssp)" * any(
                parameter_type.name == "ssp" for _, parameter_type in parameters
            )
            if title not in seen and not {module.rpartition(".")[2], function.name} & set(NOT_QUANTITIES):
                seen.add(title)
                yield title, function.name, parameters


def measure_quantities(options):
    rows = []
    for title, name, parameters in list_calls():
        if re.search(options.only, title):
            _time_call(name, parameters, SIZES[0])  # This loads the modules.
            cells = [_time_call(name, parameters, size) for size in SIZES]
            rows.append((cells[-1][0], f"| `{title}` | {' | '.join(text for _, text in cells)} |"))
    print(f"{len(rows)} quantities; the slowest:\n")
    print(f"| Quantity | Size {SIZES[0]} | Size {SIZES[1]} |\n|---|---|---|")
    print("\n".join(text for _, text in sorted(rows, reverse=True)[: options.slowest]))


def _time_call(name, parameters, size):
    values_by_name = dict(generate_arguments(size))
    if name == "finite_horizon_policy_value":
        values_by_name["pi"] = [values_by_name["pi"]] * 3
    values = [
        values_by_name.get(f"{parameter}: {parameter_type.name}", values_by_name.get(parameter))
        for parameter, parameter_type in parameters
    ]
    start, remark = time.process_time(), ""
    try:
        getattr(exactcheck, name)(*values)
    except EvaluationError as error:
        remark = f" ({type(error).__name__.removesuffix('Error').lower()})"
    seconds = time.process_time() - start
    return seconds, f"{seconds:.3f}{remark}"


def time_command(*arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = subprocess.run(
        [sys.executable, "-m", "exactcheck", *map(str, arguments)], cwd=ROOT, capture_output=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return f"{seconds:.2f}" + (f" (exit {result.returncode})" if result.returncode else "")


def prepare_commands(directory, size):
    rng = Random(size)
    rows = [
        [{str(t): str(p) for t, p in enumerate(row) if p} for row in rows]
        for rows in generate_transitions(rng, size)
    ]
    model = {"P": rows, "r": [[rng.randint(0, 1) for _ in range(3)] for _ in range(size)]}
    span = "max(optimal_value(M, 7/8)) - min(optimal_value(M, 7/8)) <= diameter(M)"
    statement = {
        "given": {"M": f"mdp({size}, 3)"},
        "assume": {"unit": "0 <= M.r <= 1"},
        "claim": {"span": span},
    }
    series = f"sum(x^k / factorial(k) for k in range({size // 2})) <= exp(x)"
    files = {
        "case": {"statement": statement, "instance": {"M": model}},
        "free": {"statement": statement | {"given": {"M": f"mdp({size // 5}, 3)"}}},
        "series": {"statement": {"given": {"x": "real in [0, inf)"}, "claim": {"below": series}}},
    }
    case, free, proof = (directory / f"{name}.toml" for name in files)
    for name, tables in files.items():
        (directory / f"{name}.toml").write_text("\n".join(format_toml_lines(tables)))
    search_options = ("--tries", 500, "--workers", 1)
    return {
        "verify": ("verify", case),
        "verify --certificate": ("verify", case, "--certificate", directory / "case.json"),
        "check": ("check", directory / "case.json"),
        "verify --html": ("verify", case, "--html", directory / "case.html"),
        "solve": ("solve", case, "gain(M)"),
        "search": ("search", free, *search_options),
        "audit": ("audit", free, *search_options),
        "prove": ("prove", proof),
        "lean --style data": ("lean", case, "--style", "data", "--out", directory / "Case.lean"),
        "show": ("show", case),
        "list": ("list",),
    }


def measure_commands(_):
    with tempfile.TemporaryDirectory() as directory:
        columns = [
            {
                title: time_command(*arguments)
                for title, arguments in prepare_commands(Path(directory), size).items()
            }
            for size in SIZES
        ]
    print("| Command | Small | Ten times larger |\n|---|---|---|")
    print(
        "\n".join(
            f"| `{title}` | {' | '.join(column[title] for column in columns)} |" for title in columns[0]
        )
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=("commands", "quantities"))
    parser.add_argument("--only", default="", help="only the quantities whose name matches")
    parser.add_argument("--slowest", type=int, default=12, help="how many quantities to print")
    options = parser.parse_args()
    {"commands": measure_commands, "quantities": measure_quantities}[options.part](options)
