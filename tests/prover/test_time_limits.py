"""The prover stops at its time limit and on Ctrl-C."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import exactcheck as ec
from exactcheck.errors import UndecidedError
from exactcheck.language.context import Context
from exactcheck.prover import time_limits
from exactcheck.prover.closed_forms import compute_closed_form
from exactcheck.solvers import find_witness
from tests.support.processes import finish_command, list_descendants, start_command, wait_until
from tests.support.proofs import make_case
from tests.support.statements import run_command

ROOT_ISOLATION = "(x^2 - x + 1)^400 + (x^3 - 2)^300 >= x^7/10^9"
CELL_DECOMPOSITION = "(x^5 - 3^40*x*y^4 + y^2 - 7^30)^2 + (y^5 + 5^50*x^3*y - x - 2)^2*(x^2 + 1) >= 0"
LONG_LOOP = "sum((x^2 + k)/(x^2 + k + 1) - (x^2 + k)/(x^2 + k + 1) for k in range(10^6)) == 0"
#: One call of FLINT.
FACTORISATION = "(x^400 + 3^100000*x + 1)*(x^401 + 5^100000*x^7 + 1) >= 0"


def make_subject(claim):
    return {"statement": {"given": dict.fromkeys("xy", "real"), "claim": {"it": claim}}}


@pytest.mark.parametrize("claim", [ROOT_ISOLATION, CELL_DECOMPOSITION, LONG_LOOP])
def test_python_loops_are_interrupted_also_when_called_from_a_thread(claim):
    with ThreadPoolExecutor() as pool:
        result = pool.submit(ec.prove, make_subject(claim), seconds=0.5).result()
    assert result.verdict == "undecided"
    assert "time limit" in result.report
    assert "of CPU time" not in result.report  # The worker was not killed.


def test_loop_is_interrupted_in_a_statement_with_user_functions():
    @ec.function("double(n: nat) -> nat")
    def double(n):
        return 2 * n

    result = ec.prove(make_subject(f"double(1) == 2 and {LONG_LOOP}"), seconds=0.2, functions=[double])
    assert result.verdict == "undecided"
    assert result.data["reason"].startswith("the time limit expired")


def test_native_call_is_stopped_and_the_next_input_is_still_proved(capsys, tmp_path, monkeypatch):
    monkeypatch.setattr("exactcheck.cli.prove.DEFAULT_SECONDS", 1)
    monkeypatch.setattr(time_limits, "_GRACE_SECONDS", 0.5)
    paths = [tmp_path / "slow.toml", tmp_path / "quick.toml"]
    for path, claim in zip(paths, [FACTORISATION, "x^2 >= 0"], strict=True):
        path.write_text(f'[statement]\ngiven.x = "real"\nclaim.it = "{claim}"')
    status, output, _ = run_command(capsys, "prove", *paths, "--json")
    slow, quick = map(json.loads, output.splitlines())
    assert (status, slow["verdict"], quick["verdict"]) == (3, "undecided", "proved")
    assert "1.5 s of CPU time" in slow["reason"]


def test_closed_form_has_the_same_limit():
    with pytest.raises(UndecidedError, match="time limit expired"):
        compute_closed_form(make_case("x", "True"), LONG_LOOP, Context(find_witness), 0.2)


def has_loaded_z3(process):
    try:
        return any("libz3" in mapping.path for mapping in process.memory_maps())
    except psutil.NoSuchProcess:
        return False


def test_ctrl_c_stops_prove_once_it_uses_z3(tmp_path):
    path = tmp_path / "hard.toml"
    claim = "(v @ v)^2 >= 2.5 * sum(v[i]^3 * v[(i + 1) % 6] for i in range(6))"
    path.write_text(f'[statement]\ngiven.v = "vector(6)"\nclaim.it = "{claim}"')
    process = start_command("prove", path)
    wait_until(lambda: any(map(has_loaded_z3, list_descendants(process.pid))))
    process.send_signal(signal.SIGINT)
    status, output, errors = finish_command(process)
    assert (status, output) == (130, "")
    assert "interrupted" in errors
