"""Imports are layered and acyclic, and the trusted packages use no float and no solver."""

import ast

import networkx
import pytest

from tests.support.statements import ROOT

LAYERS = [
    {"errors"},
    {"runtime"},
    {"numbers"},
    {"models"},
    {"kernel"},
    {"language"},
    {"catalogue"},
    {"formats"},
    {"verifier"},
    {"solvers"},
    {"falsifier", "prover"},
    {"lean"},
    {"interop"},
    {"api", "report", "testing", "cli", "", "__main__"},
]
RANKS = {package: rank for rank, layer in enumerate(LAYERS) for package in layer}
UNTRUSTED_LIBRARIES = {"scipy", "highspy", "z3", "sympy", "mpmath", "stormpy", "random"}
TREES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_bytes()
    )
    for path in sorted((ROOT / "exactcheck").rglob("*.py"))
}


def get_package(module):
    return "".join(module.split(".")[1:2])


def list_imports(module):
    """Yield the dotted name of each import, lazy and function-level ones included."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def list_own_imports(module):
    names = (name if name in TREES else name.rpartition(".")[0] for name in list_imports(module))
    return sorted({name for name in names if name in TREES})


def find_nodes(modules, predicate):
    return [
        (module, node.lineno) for module in modules for node in ast.walk(TREES[module]) if predicate(node)
    ]


IMPORTS = [(module, imported) for module in TREES for imported in list_own_imports(module)]
# `runtime` measures time in floats, and computes no result.
TRUSTED = [x for x in TREES if RANKS[get_package(x)] <= RANKS["verifier"] and get_package(x) != "runtime"]


def test_a_package_imports_only_lower_layers():
    assert [pair for pair in IMPORTS if RANKS[get_package(pair[1])] > RANKS[get_package(pair[0])]] == []


def test_modules_have_no_import_cycle():
    components = networkx.strongly_connected_components(networkx.DiGraph(IMPORTS))
    assert [sorted(component) for component in components if len(component) > 1] == []


def test_the_search_engine_imports_no_front_end_and_no_model():
    graph = networkx.DiGraph(IMPORTS)
    engine = {module for module in graph if module.startswith("exactcheck.falsifier.engine")}
    reachable = set().union(*(networkx.descendants(graph, module) for module in engine)) - engine
    assert engine
    assert sorted(x for x in reachable if get_package(x) not in ("errors", "numbers", "runtime")) == [
        "exactcheck.solvers.smt"
    ]


@pytest.mark.parametrize(
    ("library", "module"), [("z3", "exactcheck.solvers.smt"), ("flint.ctx", "exactcheck.numbers.precision")]
)
def test_library_has_one_importer(library, module):
    assert [x for x in TREES if any(f"{name}.".startswith(f"{library}.") for name in list_imports(x))] == [
        module
    ]


def test_trusted_code_imports_no_solver_library():
    assert [
        (x, name) for x in TRUSTED for name in list_imports(x) if name.split(".")[0] in UNTRUSTED_LIBRARIES
    ] == []


def test_trusted_code_has_no_float():
    def is_float(node):
        if isinstance(node, ast.Constant):
            return isinstance(node.value, float)
        return getattr(node, "id", None) == "float" or getattr(node, "attr", "").startswith("float")

    assert find_nodes(TRUSTED, is_float) == []


@pytest.mark.parametrize("forbidden", ["eval", "exec", "sympify", "parse_expr"])
def test_no_text_is_executed(forbidden):
    assert find_nodes(TREES, lambda node: isinstance(node, ast.Name) and node.id == forbidden) == []


def test_only_the_command_prints():
    modules = [module for module in TREES if get_package(module) != "cli"]
    assert find_nodes(modules, lambda node: isinstance(node, ast.Name) and node.id == "print") == []
