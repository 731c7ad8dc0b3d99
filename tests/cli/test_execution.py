"""Output files, output streams, signals and time limits of the commands."""

import json
import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from exactcheck.cli import main, search
from tests.support.processes import (
    ROOT,
    finish_command,
    is_running,
    list_descendants,
    start_command,
    wait_until,
)

FIGURE_4 = ROOT / "cases" / "gordon_fig4.toml"
BASE = "[statement]\ngiven.x = 'real'\nassume.positive = 'x >= 0'\nclaim.grows = '2 * x >= x'\n"
VARIANT = "instance.x = -1\n[statement]\nextends = 'base.toml'\nwithout.assume = ['positive']\n"
QUICK = ("--tries", "50", "--workers", "1")


@pytest.fixture(autouse=True)
def create_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("base.toml").write_text(BASE)
    Path("variant.toml").write_text(VARIANT)
    Path("slow.toml").write_text("statement.claim.main = '1 < 2'")


def read_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def wait_for_cpu_time(process, seconds):
    """Return the descendants of `process` once the last of them has used `seconds` of CPU time."""
    wait_until(lambda: (x := list_descendants(process.pid)) and x[-1].cpu_times().user > seconds)
    return list_descendants(process.pid)


@pytest.mark.parametrize(
    "words",
    [
        "verify --certificate",
        "verify --html",
        "search --out",
        "search --html",
        "audit --html",
        "prove --out",
        "prove --certificate",
        "lean --out",
    ],
)
@pytest.mark.parametrize("output", ["variant.toml", "base.toml", "link"])
def test_output_never_replaces_an_input_or_its_parent(capsys, words, output):
    Path("link").symlink_to("base.toml")
    files = read_files()
    assert main([*words.split(), output, "variant.toml"]) == 2
    assert "is an input" in capsys.readouterr().err
    assert read_files() == files


@pytest.mark.parametrize("words", [("verify", "case.toml"), ("solve", "case.toml", "diameter(M)")])
def test_output_never_replaces_a_named_model(capsys, words):
    Path("model.toml").write_text("P = [[[1]]]\nr = [[0]]")
    Path("case.toml").write_text("instance.M = 'model.toml'\n[statement]\ngiven.M = 'mdp'")
    files = read_files()
    assert main([*words, "--certificate", "model.toml"]) == 2
    assert "is an input" in capsys.readouterr().err
    assert read_files() == files


@pytest.mark.parametrize(
    "text",
    [
        "[statement]\nextends = 'variant.toml'\nclaim.typo = 'unknown > 0'",
        """# It's unbalanced: "\n[statement]\nextends = ["missing.toml", "variant.toml"]\nclaim = 1/2""",
    ],
    ids=["type error", "invalid TOML"],
)
def test_output_never_replaces_the_parent_of_an_input_that_fails_to_load(capsys, text):
    Path("broken.toml").write_text(text)
    Path("valid.toml").write_text("statement.claim.trivial = 'True'")
    files = read_files()
    assert main(["verify", "broken.toml", "valid.toml", "--html", "base.toml"]) == 2
    assert "is an input" in capsys.readouterr().err
    assert read_files() == files


@pytest.mark.parametrize("words", ["verify --certificate", "search --out", "prove --out", "lean --out"])
def test_output_never_replaces_the_parent_of_a_piped_input(capsys, words):
    files = read_files()
    reader, writer = os.pipe()
    with open(reader), open(writer, "w") as pipe:
        pipe.write(VARIANT.replace("base.toml", str(Path("base.toml").resolve())))
        pipe.close()
        assert main([*words.split(), "base.toml", f"/dev/fd/{reader}"]) == 2
    assert "is an input" in capsys.readouterr().err
    assert read_files() == files


@pytest.mark.parametrize(("output", "message"), [("", "--out is empty"), ("new/", "names a directory")])
def test_output_name_that_is_no_file_name_is_refused(capsys, output, message):
    assert main(["prove", "variant.toml", "--out", output]) == 2
    assert message in capsys.readouterr().err
    assert not Path("new").exists()


def test_prove_never_replaces_a_fixed_model_beside_the_case(capsys):
    Path("nested").mkdir()
    Path("nested/case.toml").write_text("[statement]\ngiven.M = 'mdp'\nclaim.trivial = 'True'")
    Path("nested/model.toml").write_text(model := "P = [[[1]]]\nr = [[0]]")
    assert (
        main(["prove", "nested/case.toml", "--fix", "M=model.toml", "--certificate", "nested/model.toml"])
        == 2
    )
    assert "is an input" in capsys.readouterr().err
    assert Path("nested/model.toml").read_text() == model


@pytest.mark.parametrize("words", ["verify --certificate x --html ./x", "prove --out x --certificate x"])
def test_outputs_must_be_distinct(capsys, words):
    assert main([*words.split(), "variant.toml"]) == 2
    assert "both name x" in capsys.readouterr().err
    assert not Path("x").exists()


def test_audit_renames_a_case_that_would_replace_an_input_or_the_page():
    Path("base_example.toml").write_text(BASE)
    Path("base.toml").write_text("statement.extends = 'base_example.toml'")
    assert main(["audit", "base.toml", "--out", ".", "--html", "base_without_positive.toml", *QUICK]) == 0
    assert Path("base_example.toml").read_text() == BASE
    assert "<html" in Path("base_without_positive.toml").read_text()
    assert main(["verify", "base_example_.toml", "base_without_positive_.toml"]) == 0


def test_unwritable_output_is_refused_before_the_search(capsys, monkeypatch):
    monkeypatch.setattr(search, "search_case", lambda *_: pytest.fail("the search was started"))
    Path("out.toml").touch(0o444)
    assert main(["search", "variant.toml", "--out", "out.toml"]) == 2
    assert "read-only" in capsys.readouterr().err


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
class TestFullDevice:
    @pytest.mark.parametrize(
        "words", [("search", *QUICK, "--out"), ("verify", "--certificate"), ("prove", "--out")]
    )
    def test_counterexample_is_printed_when_the_write_fails(self, capsys, words):
        assert main([*words, "/dev/full", "variant.toml"]) == 2
        output, errors = capsys.readouterr()
        assert "refuted" in output
        assert "Wrote" not in output
        assert errors == "exactcheck: cannot write /dev/full: No space left on device\n"

    @pytest.mark.parametrize("words", ["verify variant.toml --json", "case gordon_fig4", "--help"])
    def test_full_stdout_gives_a_message(self, words):
        with open("/dev/full", "w") as device:
            status, _, errors = finish_command(start_command(*words.split(), stdout=device))
        assert (status, errors) == (
            2,
            "exactcheck: cannot write to standard output: No space left on device\n",
        )


def test_closed_pipe_ends_the_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as pipe:
        assert finish_command(start_command("case", stdout=pipe)) == (141, None, "")


@pytest.mark.parametrize("name", ["/dev/stdout", "log"])
def test_certificate_on_stdout_is_appended(name):
    Path("log").write_text("earlier\n")
    with open("log", "a") as log:
        assert finish_command(start_command("verify", FIGURE_4, "--certificate", name, stdout=log))[0] == 0
    text = Path("log").read_text()
    assert text.startswith("earlier\n")
    certificate, end = json.JSONDecoder().raw_decode(text, len("earlier\n"))
    assert certificate["verdict"] == "refuted"
    assert "refuted, as expected" in text[end:]


def test_seconds_interrupts_flint():
    status, output, _ = finish_command(
        start_command("verify", "--json", "--seconds", 2, "slow.toml", FIGURE_4)
    )
    assert status == 3
    assert [json.loads(line)["reason"] for line in output.splitlines()] == ["the limit of 2 s has passed"] * 2


@pytest.mark.parametrize("command", ["search", "audit"])
def test_search_reports_within_seconds(command):
    start_time = time.monotonic()
    process = start_command(command, "base.toml", "base.toml", "--json", "--seconds", 5, "--workers", 1)
    status, output, _ = finish_command(process)
    assert time.monotonic() - start_time < 5.5
    assert (status, [json.loads(line)["verdict"] for line in output.splitlines()]) == (0, ["not_refuted"] * 2)


@pytest.mark.parametrize("number", [signal.SIGABRT, signal.SIGFPE])
def test_crash_is_reported(number):
    process = start_command("verify", "--json", FIGURE_4, "slow.toml", "variant.toml")
    assert json.loads(process.stdout.readline())["verdict"] == "refuted"
    wait_for_cpu_time(process, 0.3)[0].send_signal(number)
    status, output, _ = finish_command(process)
    crashed, skipped = map(json.loads, output.splitlines())
    assert (status, crashed["file"], crashed["verdict"]) == (3, "slow.toml", "undecided")
    assert f"killed by signal {number:d}" in crashed["reason"]
    assert "earlier input" in skipped["reason"]


@pytest.mark.parametrize(
    ("words", "number"),
    [
        ("verify slow.toml --certificate x", signal.SIGTERM),
        ("search base.toml --seconds 600 --workers 2 --html x", signal.SIGTERM),
        ("search base.toml --seconds 600 --workers 1", signal.SIGHUP),
        pytest.param(
            "verify slow.toml",
            signal.SIGKILL,
            marks=pytest.mark.skipif(sys.platform != "linux", reason="needs SIGIO"),
        ),
    ],
)
def test_termination_leaves_no_process_and_no_file(words, number):
    files, process = read_files(), start_command(*words.split())
    descendants = wait_for_cpu_time(process, 0.3)
    process.send_signal(number)
    assert finish_command(process) == (-number if number == signal.SIGKILL else 128 + number, "", "")
    wait_until(lambda: not any(map(is_running, descendants)))
    assert read_files() == files


def test_killed_worker_is_replaced():
    process = start_command("search", "base.toml", "--json", "--tries", 10**9, "--workers", 2)
    worker = wait_for_cpu_time(process, 0.3)[-1]
    worker.kill()
    wait_until(lambda: worker not in (descendants := list_descendants(process.pid)) and len(descendants) == 3)
    process.send_signal(signal.SIGINT)
    status, output, _ = finish_command(process)
    assert (status, json.loads(output)["lost"] > 0) == (130, True)


def test_sigterm_ends_lean_and_its_children(tmp_path):
    Path("lean").write_text("#!/bin/sh\ntrap '' TERM\nsleep 600 &\nwait\n")
    Path("lean").chmod(0o755)
    path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    process = start_command("lean", FIGURE_4, "--out", "Fig4.lean", "--check", env={"PATH": path})
    wait_until(lambda: any(x.name() == "sleep" for x in list_descendants(process.pid)))
    descendants = list_descendants(process.pid)
    process.terminate()
    assert finish_command(process)[0] == 143
    wait_until(lambda: not any(map(is_running, descendants)))


def test_search_is_suspended_resumed_and_interrupted():
    process = start_command("search", "base.toml", "--json", "--seconds", 600, "--workers", 1)
    group = [psutil.Process(process.pid), *wait_for_cpu_time(process, 1)]
    process.send_signal(signal.SIGTSTP)
    wait_until(lambda: all(x.status() == psutil.STATUS_STOPPED for x in group))
    process.send_signal(signal.SIGCONT)
    wait_until(lambda: all(x.status() != psutil.STATUS_STOPPED for x in group))
    process.send_signal(signal.SIGINT)
    status, output, errors = finish_command(process)
    result = json.loads(output)
    assert (status, result["verdict"], result["interrupted"], errors) == (130, "not_refuted", True, "")


def run_on_terminal(*words, interrupt_after=None, **environment):
    """Return the command's output, and send SIGINT once it contains `interrupt_after`."""
    controller, terminal = pty.openpty()
    environment = {"TERM": "xterm", "NO_COLOR": "", "COLUMNS": "40", **environment}
    process = start_command(*words, stdout=terminal, stderr=terminal, env=environment)
    os.close(terminal)
    output = b""
    with open(controller, "rb", buffering=0) as reader, suppress(OSError):  # Linux reports the end as EIO.
        while data := reader.read(4096):
            output += data
            if interrupt_after and interrupt_after in output:
                process.send_signal(signal.SIGINT)
                interrupt_after = None
    finish_command(process)
    return output.decode()


def test_terminal_output_is_wrapped_and_never_read_as_markup():
    title = "[red]x[/red] :smile: [/] " + "word " * 20
    Path("title.toml").write_text(f'title = "{title}\\u001b[2J"\nstatement.claim.main = "1 < 2"')
    plain = run_on_terminal("verify", "title.toml", NO_COLOR="1").removeprefix("\r\x1b[K")
    assert "\x1b" not in plain
    assert title in " ".join(plain.split())
    assert max(map(len, plain.splitlines())) <= 40
    assert "\x1b[32mtitle.toml: holds" in run_on_terminal("verify", "title.toml")


def test_terminal_shows_progress_and_erases_it():
    output = run_on_terminal(
        "search", "base.toml", "--seconds", 100, interrupt_after=b"tried, ", NO_COLOR="1"
    )
    progress, _, report = output.rpartition("\r\x1b[K")
    assert "tried, " in progress
    assert report.startswith("base.toml: ")


def test_rich_is_not_loaded_for_a_pipe():
    code = (
        "import sys, exactcheck.cli as c; c.main(['verify', 'cases/gordon_fig4.toml']); print(*sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert "exactcheck.cli.console" in output.split()
    assert "rich" not in output.split()
