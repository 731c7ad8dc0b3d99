import pytest

from tests.support.lean import CompiledPrelude, require_lean


@pytest.fixture(scope="session")
def prelude(tmp_path_factory):
    require_lean()
    return CompiledPrelude(tmp_path_factory.mktemp("prelude"))
