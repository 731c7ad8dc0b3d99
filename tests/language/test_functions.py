"""The registry finds every built-in function, and one declaration is all that a new one needs."""

import json
import shutil
import subprocess
import sys
from importlib import import_module
from pkgutil import iter_modules

import pytest

from exactcheck import catalogue
from exactcheck.language.functions import list_functions, list_modules
from exactcheck.report.vocabulary import get_summary
from tests.support.statements import ROOT

REGISTRY = catalogue.get_registry()
COSH = '''

@function("cosh(x: real) -> real", definition="(exp(x) + exp(-x)) / 2")
def cosh(x):
    """The hyperbolic cosine."""
    return numbers.divide(numbers.exp(x) + numbers.exp(-x), 2)
'''


@pytest.mark.parametrize("package", REGISTRY.packages)
def test_index_matches_the_declared_functions(package):
    index = import_module(package).FUNCTION_INDEX
    for module in iter_modules(import_module(package).__path__):
        names = dict.fromkeys(function.name for function in list_functions(f"{package}.{module.name}"))
        assert index.get(module.name, "") in ("*", " ".join(names)), "update FUNCTION_INDEX"


@pytest.mark.parametrize("module", [name for package in REGISTRY.packages for name in list_modules(package)])
def test_every_function_is_registered_and_documented(module):
    for function in list_functions(module):
        assert function in REGISTRY.get_overloads(function.name)
        assert 0 <= function.required_count <= len(function.signature.parameters)
        assert get_summary(function)


def test_new_builtin_in_one_file_works_in_every_command(tmp_path):
    shutil.copytree(ROOT / "exactcheck", tmp_path / "exactcheck")
    with (tmp_path / "exactcheck/language/vocabulary/arithmetic.py").open("a", encoding="utf-8") as file:
        file.write(COSH)

    def run_command(*arguments):
        # `-m` puts the working directory, and so the edited copy, first on the module path.
        command = [sys.executable, "-m", "exactcheck", *arguments]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert result.returncode in (0, 1), result.stdout + result.stderr
        return result.stdout

    for name, claim in (("true", "cosh(x) >= 1"), ("false", "cosh(x) <= 1 + x^2")):
        text = f'[statement.given]\nx = "real"\n[statement.claim]\nbound = "{claim}"\n'
        (tmp_path / f"{name}.toml").write_text(text)
    assert json.loads(run_command("prove", "true.toml", "--json"))["verdict"] == "proved"
    output = run_command("search", "false.toml", "--workers", "1", "--out", "case.toml", "--json")
    assert json.loads(output)["verdict"] == "refuted"
    run_command("verify", "case.toml", "--html", "case.html")
    assert "<mi>cosh</mi>" in (tmp_path / "case.html").read_text(encoding="utf-8")
    run_command("lean", "case.toml", "--out", "case.lean")
    assert "def cosh (K : Type)" in (tmp_path / "case.lean").read_text(encoding="utf-8")
