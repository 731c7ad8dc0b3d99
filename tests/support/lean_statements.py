"""Helpers for the tests of the Lean front end."""

import subprocess

from exactcheck.falsifier.scheduler import Budget
from exactcheck.lean.frontend.search import TheoremOptions, search_theorems
from exactcheck.runtime.deadline import Deadline
from tests.support.lean import require_lean


def search_theorem(file, name, tries=400, **options):
    declarations = file.select_declarations([name])
    (result,) = search_theorems(
        file, declarations, Budget(tries=tries, workers=0), TheoremOptions(**options), Deadline()
    )
    return result


def compile_text(text):
    """Return the output of a new Lean process on `text`, which must compile."""
    result = subprocess.run([require_lean(), "--stdin"], input=text, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def write_lean_file(directory, text):
    require_lean()
    path = directory / "Input.lean"
    path.write_text(text, encoding="utf-8")
    return path
