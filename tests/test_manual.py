"""Run every example of the README and the manual, each page in its own temporary directory.

A block that starts with a comment such as `# NAME.toml` or `-- NAME.lean` is saved under that name.
Commands on a file that imports Mathlib run only if EXACTCHECK_MATHLIB_PATH is set.
In a `console` block each `$ exactcheck` or `$ pytest` line is run, and the lines below it must appear in
its output in order, with `...` as a wildcard. A `pycon` block is a doctest, and any other `python` block
is executed.
"""

import doctest
import os
import re
import shlex
import subprocess
import sys

import pytest

from docs.generate import render_pages
from exactcheck.formats.files import parse_toml
from tests.support.lean import require_lean
from tests.support.statements import CASES, ROOT, run_command

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def list_code_blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def run_console_line(line, capsys):
    program, *arguments = shlex.split(line, comments=True)
    if program == "pytest":
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        command = [sys.executable, "-m", "pytest", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    assert program == "exactcheck", f"a console block may not run {program}; use a sh block"
    status, output, errors = run_command(capsys, *arguments)
    expected_status = re.search(r"# exit (\d)", line)
    assert status == int(expected_status[1]) if expected_status else status in (0, 1), output + errors
    return output + errors


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples(page, tmp_path, monkeypatch, capsys):
    if any(language == "console" and ".lean" in text for language, text in list_code_blocks(page)):
        require_lean()
    if mathlib_path := os.environ.get("EXACTCHECK_MATHLIB_PATH"):
        monkeypatch.setenv("LEAN_PATH", mathlib_path)
    skipped_files = set()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cases").symlink_to(CASES)
    namespace = {}
    for language, text in list_code_blocks(page):
        if language == "toml":
            parse_toml(text)
        if file_header := re.match(r"(?:#|//|--) ([\w.]+\.\w+)\n", text):
            (tmp_path / file_header[1]).write_text(text, encoding="utf-8")
            if "import Mathlib" in text and not mathlib_path:
                skipped_files.add(file_header[1])
        elif language == "python":
            exec(text, namespace)
        elif language == "pycon":
            examples = doctest.DocTestParser().get_doctest(text, namespace, page.name, None, 0)
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
            assert not runner.run(examples, clear_globs=False).failed
            namespace = examples.globs
        elif language == "console":
            for line, *expected in (
                step.splitlines() for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]
            ):
                if skipped_files & set(line.split()):
                    continue
                fragments = [
                    fragment.strip()
                    for expected_line in expected
                    for fragment in expected_line.split("...")
                    if fragment.strip()
                ]
                output, position = run_console_line(line, capsys), 0
                for fragment in fragments:
                    assert fragment in output[position:], f"{line}\n{output}"
                    position = output.index(fragment, position) + len(fragment)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if str(page.relative_to(ROOT)) not in readme] == []


def test_generated_pages_are_current():
    stale = [path.name for path, text in render_pages().items() if path.read_text(encoding="utf-8") != text]
    assert stale == [], "run `python -m docs.generate`"
