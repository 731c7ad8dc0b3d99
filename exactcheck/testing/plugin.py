"""A pytest plugin that collects case files as tests: `pytest -p exactcheck.testing.plugin cases/`.

A case passes if its verdict is the one it expects, its pins match, and its certificate is accepted.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from exactcheck.errors import ExactcheckError
from exactcheck.language.verdicts import PinStatus
lazy from exactcheck.api.commands import check, verify
lazy from exactcheck.formats.cases import is_statement_only


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("exactcheck_cases", "glob patterns of case files", type="args", default=["cases/*.toml"])


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    """Collect a TOML file that matches a pattern, or if the command line names it or its directory."""
    if file_path.suffix != ".toml" or file_path.name == "pyproject.toml":
        return None
    matches = any(map(file_path.match, parent.config.getini("exactcheck_cases")))
    is_named = parent.session.isinitpath(file_path)
    in_directory = parent.session.isinitpath(file_path.parent) and _has_statement(file_path)
    return CaseFile.from_parent(parent, path=file_path) if matches or is_named or in_directory else None


def _has_statement(path: Path) -> bool:
    lines = path.read_bytes().splitlines()
    return any(line.lstrip(b"[ \xef\xbb\xbf").startswith(b"statement") for line in lines)


class CaseFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        if not is_statement_only(self.path):
            yield CaseItem.from_parent(self, name=self.path.stem)


class CaseItem(pytest.Item):
    def runtest(self) -> None:
        result = verify(self.path)
        if result.verdict != result.data.get("expect") or set(result.pins.values()) - {PinStatus.MATCHES}:
            pytest.fail(str(result), pytrace=False)
        if (replayed := check(result.certificate())).verdict != result.verdict:
            pytest.fail(f"the certificate does not replay: {replayed}", pytrace=False)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, ExactcheckError):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"case {self.name}"
