"""`exactcheck search` and `exactcheck.search` on Lean files."""

import json
import subprocess

import psutil
import pytest

import exactcheck
from exactcheck.errors import UndecidedError
from exactcheck.lean.frontend.source import LeanFile
from exactcheck.runtime.deadline import Deadline
from tests.support.lean_statements import compile_text, search_theorem, write_lean_file
from tests.support.statements import run_command

FALSE = "theorem small (n : Nat) : n < 3 := sorry\n"
TRUE = "theorem positive (n : Nat) : 0 < n + 1 := sorry\n"
OPTIONS = ("--workers", 1, "--tries", 100)


def list_lean_processes():
    return [child for child in psutil.Process().children(recursive=True) if child.name() == "lean"]


def test_json_output_file_and_exit_status(tmp_path, capsys):
    path, output_path = write_lean_file(tmp_path, FALSE), tmp_path / "False.lean"
    processes = list_lean_processes()
    status, output, _ = run_command(capsys, "search", path, *OPTIONS, "--json", "--out", output_path)
    data = json.loads(output)
    assert (status, data["line"], data["theorem"], data["verdict"]) == (1, 1, "small", "refuted")
    assert (data["instance"], data["check"]["status"]) == ({"n": "3"}, "accepted")
    assert data["seconds"].keys() == {"export", "search", "proof"}
    assert "theorem small_false : ¬ type_of% @small" in (text := output_path.read_text(encoding="utf-8"))
    assert "sorryAx" not in compile_text(text + "#print axioms small_false")
    assert list_lean_processes() == processes


def test_several_theorems_write_a_directory_and_an_error_does_not_stop_them(tmp_path, capsys):
    path = write_lean_file(
        tmp_path, f"\ufeff{TRUE}def broken : Nat := nonsense\n{FALSE}".replace("\n", "\r\n")
    )
    status, output, errors = run_command(capsys, "search", path, *OPTIONS, "--out", tmp_path / "out")
    assert status == 2
    assert "Input.lean:2:20: Unknown identifier" in errors
    assert "positive: not_refuted" in output and "small: refuted" in output
    assert [file.name for file in (tmp_path / "out").iterdir()] == ["small_false.lean"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("import Missing.Module\n" + FALSE, (), "unknown module prefix 'Missing'"),
        (FALSE, ("--fix", "n"), "--fix needs NAME=TERM"),
        (FALSE, ("--no-junk",), "--no-junk does not apply"),
        (FALSE, ("--out", "Input.lean"), "is an input of this command"),
    ],
)
def test_bad_input(tmp_path, capsys, monkeypatch, text, options, message):
    monkeypatch.chdir(tmp_path)
    status, _, errors = run_command(capsys, "search", write_lean_file(tmp_path, text), *options)
    assert status == 2 and message in errors


def test_missing_lean(tmp_path, capsys, monkeypatch):
    path = write_lean_file(tmp_path, FALSE)
    monkeypatch.setenv("PATH", str(tmp_path))
    status, _, errors = run_command(capsys, "search", path)
    assert status == 2 and "`lean` is not on the PATH" in errors


def test_python_api(tmp_path):
    path = write_lean_file(tmp_path, TRUE + FALSE)
    result = exactcheck.search(tmp_path, tries=100)
    assert (result.verdict, result.instance, bool(result)) == ("refuted", {"n": "3"}, False)
    assert [x.verdict for x in result.theorems] == ["not_refuted", "refuted"]
    assert result.disproof.startswith(TRUE + FALSE)
    assert exactcheck.search(path, {"n": 9}, theorem="small").instance == {"n": "9"}


def test_killed_and_hung_processes_are_replaced(tmp_path):
    processes = list_lean_processes()
    with LeanFile(write_lean_file(tmp_path, FALSE)) as file:
        (process,) = set(list_lean_processes()) - set(processes)
        process.kill()
        with pytest.raises(UndecidedError, match="the Lean process ended"):
            file.session.send_request("declarations")
        assert search_theorem(file, "small").verdict == "refuted"
        with pytest.raises(UndecidedError, match="did not answer within the time limit"):
            file.session.server.send_request(
                "append", Deadline.after(0.5), environment=0, text="#eval IO.sleep 1000000"
            )
        assert list_lean_processes() == processes
        assert search_theorem(file, "small").verdict == "refuted"


def test_lake_project_with_imported_definitions(tmp_path):
    path = write_lean_file(tmp_path, "import Library\ntheorem even (n : Nat) : triple n % 2 = 0 := sorry\n")
    (tmp_path / "Library.lean").write_text("def triple (n : Nat) : Nat := 3 * n\n")
    (tmp_path / "lakefile.toml").write_text(
        'name = "demo"\ndefaultTargets = ["Library"]\n[[lean_lib]]\nname = "Library"\n'
    )
    with pytest.raises(exactcheck.InputError, match="run `lake build`"):
        exactcheck.search(path)
    subprocess.run(["lake", "build"], cwd=tmp_path, check=True, capture_output=True)
    files = sorted(tmp_path.rglob("*"))
    result = exactcheck.search(path, tries=100)
    assert (result.verdict, result.instance) == ("refuted", {"n": "1"})
    assert sorted(tmp_path.rglob("*")) == files
    assert result.disproof.startswith("import Library\ntheorem even")

    with (tmp_path / "lakefile.toml").open("a") as lakefile:
        lakefile.write('[[lean_lib]]\nname = "Input"\n')
    subprocess.run(["lake", "build", "Input"], cwd=tmp_path, check=True, capture_output=True)
    text = exactcheck.search(path, tries=100).disproof
    assert text.startswith("import Input\n\ntheorem even_false")
    subprocess.run(["lake", "env", "lean", "--stdin"], cwd=tmp_path, input=text.encode(), check=True)
