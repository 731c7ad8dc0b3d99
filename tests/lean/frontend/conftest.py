from pathlib import Path

import pytest

from exactcheck.lean.frontend.source import LeanFile
from tests.support.lean import require_lean


@pytest.fixture(scope="session")
def statements():
    require_lean()
    with LeanFile(Path(__file__).with_name("Statements.lean")) as file:
        assert file.errors == []
        yield file
