import json
import resource
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_command_stops_before_flint_aborts_and_continues_with_the_next_input(tmp_path):
    large, small = tmp_path / "large.toml", tmp_path / "small.toml"
    large.write_text(
        "[statement]\nlet._x = '2^(3*10^6) / 1'\nclaim.it = 'len([_x + i for i in range(10^5)]) > 0'"
    )
    small.write_text("statement.claim.it = '1 < 2'")
    process = subprocess.run(
        [sys.executable, "-m", "exactcheck", "verify", large, small, "--json"],
        capture_output=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (600 << 20, 600 << 20)),
    )
    first, second = map(json.loads, process.stdout.splitlines())
    assert (first["verdict"], first["reason"]) == ("undecided", "there is not enough memory")
    assert (second["verdict"], process.returncode) == ("holds", 3)
