"""The user's Lean file: its elaboration, its declarations, and the text of an output file."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from exactcheck.errors import InputError, UndecidedError, format_suggestion
from exactcheck.formats.files import read_text
from exactcheck.lean.frontend.disproof import Disproof, Target, check_disproof
from exactcheck.lean.frontend.goals import GoalSession
from exactcheck.lean.frontend.proof_search import OPTIONAL_CONSTANTS
from exactcheck.lean.frontend.rules import RULES
from exactcheck.lean.frontend.server import LeanRequestError, LeanServer
from exactcheck.lean.toolchain import find_toolchain
from exactcheck.runtime.deadline import Deadline

_LOAD_SECONDS = 1800.0


@dataclass(frozen=True)
class Declaration:
    name: str
    line: int
    #: Whether its proof depends on `sorry`.
    is_unproved: bool
    disproof_name: str
    vacuity_name: str


class LeanFile:
    """An elaborated Lean file. A context manager that ends its Lean process."""

    def __init__(self, path: Path) -> None:
        self.path, self._text = path, read_text(path)
        self._toolchain = find_toolchain(path)
        self._start_server()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.session.server.close()

    def open_session(self, deadline: Deadline) -> GoalSession:
        """Return the session at the end of the file, in a new Lean process if the last one has ended."""
        if not self.session.server.is_running:
            self._start_server()
        return replace(self.session, deadline=deadline)

    def _start_server(self) -> None:
        server = LeanServer(self._toolchain)
        try:
            self._load_file(server)
        except BaseException:
            server.close()
            raise

    def _load_file(self, server: LeanServer) -> None:
        deadline = Deadline.after(_LOAD_SECONDS)
        lemmas = {
            *OPTIONAL_CONSTANTS,
            *(lemma.lstrip("←") for rule in RULES.values() for lemma in rule.lemmas),
        }
        response = server.load_file(self.path, self._text, sorted(lemmas), deadline)
        #: Lean's error messages for the file, with their positions.
        self.errors = [f"{self.path}:{x['line']}:{x['column']}: {x['text']}" for x in response["errors"]]
        if "environment" not in response:
            remedy = "build the imports with `lake build`, or list their directories in LEAN_PATH"
            raise InputError("\n".join([*self.errors, remedy]))
        closing = "".join(f"end {header}".strip() + "\n" for header in response["open_scopes"])
        # Lean ignores what follows `#exit`.
        text = self._text.encode()[: response["exit_offset"]].decode().rstrip()
        self._repeated_text = f"{text}\n\n{closing}{'\n' * bool(closing)}"
        self._opened_namespaces = response["opened_namespaces"]
        session = GoalSession(server, response["environment"], frozenset(response["lemmas"]), deadline)
        self.session = session.append_text(closing) if closing else session
        declarations = (Declaration(**x) for x in self.session.send_request("declarations")["declarations"])
        self.declarations = sorted(declarations, key=lambda declaration: (declaration.line, declaration.name))

    def select_declarations(self, names: Sequence[str]) -> list[Declaration]:
        """Return the declarations `names`, which may omit their namespace, or else all unproved theorems."""
        return list(map(self._find_declaration, names)) or [x for x in self.declarations if x.is_unproved]

    def _find_declaration(self, name: str) -> Declaration:
        matches = [x for x in self.declarations if x.name == name]
        matches = matches or [x for x in self.declarations if x.name.endswith(f".{name}")]
        if len(matches) > 1:
            full_names = ", ".join(x.name for x in matches)
            raise InputError(f"{self.path}: {name!r} is ambiguous; write one of {full_names}")
        if not matches:
            suggestion = format_suggestion(name, (x.name for x in self.declarations))
            raise InputError(f"{self.path} has no theorem {name!r}{suggestion}")
        return matches[0]

    def format_output(self, target: Target, disproof: Disproof, deadline: Deadline) -> str:
        """Return a file that imports the source if Lean accepts that, and otherwise one that repeats it."""
        if module := self._find_built_module():
            opened = "".join(f"open {namespace}\n" for namespace in self._opened_namespaces)
            header = f"import {module}\n\n{opened}{'\n' * bool(opened)}"
            with suppress(LeanRequestError, UndecidedError), LeanServer(self._toolchain) as server:
                response = server.load_file(self.path, header, (), deadline)
                if not response["errors"]:
                    session = GoalSession(server, response["environment"], frozenset(), deadline)
                    imported = replace(target, environment=session.environment)
                    if set(check_disproof(session, imported, disproof.text).axioms) <= set(disproof.axioms):
                        return header + disproof.text
        return self._repeated_text + disproof.text

    def _find_built_module(self) -> str | None:
        """Return the file's module name, if the module has been built since the file last changed."""
        source = self.path.resolve()
        for start in range(1, len(source.parts)):
            relative = Path(*source.parts[start:]).with_suffix(".olean")
            for directory in filter(None, self._toolchain.module_path.split(os.pathsep)):
                built = self._toolchain.directory / directory / relative
                if built.is_file() and built.stat().st_mtime >= source.stat().st_mtime:
                    parts = relative.with_suffix("").parts
                    return ".".join(part if part.isidentifier() else f"«{part}»" for part in parts)
        return None
