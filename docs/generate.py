"""Rewrite the pages that are made from the code: `python -m docs.generate`. A test keeps them current."""

from collections import defaultdict
from inspect import getdoc, getmodule
from pathlib import Path

from exactcheck import catalogue
from exactcheck.formats.cases import list_case_files, load_case
from exactcheck.language.functions import list_functions, list_modules
from exactcheck.report.statements import collapse_whitespace
from exactcheck.report.vocabulary import get_summary

DOCS = Path(__file__).parent
NOTICE = "<!-- Made by `python -m docs.generate`. -->"

CATALOGUE = """
# The catalogue

`exactcheck show ID` prints a statement in full, with its source and how it differs from the printed page.
Each has at least one case in `cases/`.

The statements follow the public Lean formalisations of these papers (prove2me/formalpedia). A *goal* is a
paper's main result, a *milestone* a step towards it, and a *companion* a related fact. Roles and statuses are
model-labelled: `true` is a belief that no case or search has contradicted, while every `false` one
[has a counterexample](false-statements.md). The status `constants` marks a theorem that says only that
suitable constants exist. A case of it speaks of that case's constants, and no more.
"""

FALSE_STATEMENTS = """
# Printed statements that are false

Each command below verifies a counterexample and prints where the claim fails. Most of these are slips of
notation or a missing hypothesis, and the catalogue has the corrected statement beside them. The wording of
each is that recorded by its Lean formalisation.
"""

VOCABULARY = """
# Vocabulary

The functions that a statement may call, beside `all`, `any`, `implies` and `iff`. Each is also
[a Python function](python.md) of the same name.

In a signature, `vector` is a list of reals, `matrix` a list of equally long vectors, and `policy` a list with
one action for each state. `N` is any type of number, and `T`, `U` and `V` are any type. `*xs` takes one list
or several arguments. Square brackets mark optional arguments. A call outside a function's domain is
`undefined`. An irrational number where `rational` is asked for makes it `undecided`.
"""


def escape_cell(text):
    return collapse_whitespace(text).replace("|", "\\|").replace("<", "&lt;")


def render_catalogue():
    yield CATALOGUE
    for system in catalogue.list_systems():
        yield f"## {system}\n\n{escape_cell(catalogue.get_system_title(system))}.\n"
        yield "| Id | Statement | Role | Status | Constants | Source |\n|---|---|---|---|---|---|"
        for id in catalogue.list_ids(system):
            source = catalogue.load_source(id)
            cells = [source.metadata[key] for key in ("title", "role", "status")]
            cells += [", ".join(source.constants), source.metadata["citation"]]
            yield f"| `{id}` | {' | '.join(map(escape_cell, cells))} |"
        yield ""


def render_false_statements():
    yield FALSE_STATEMENTS
    refutations = defaultdict(list)
    for file in list_case_files(DOCS.parent / "cases"):
        case = load_case(file)
        if case.expect == "refuted" and not case.drop:
            refutations[case.statement.id].append(file.name)
    for id in catalogue.list_ids():
        prose = catalogue.load_source(id).metadata
        if prose["status"] == "false":
            file = min(refutations[id], key=len)
            yield f"## {id}\n\n{escape_cell(prose['title'])}. {escape_cell(prose['citation'])}.\n"
            yield f"{escape_cell(prose.get('differs') or prose['note'])}\n"
            yield f"```console\n$ exactcheck verify cases/{file}\ncases/{file}: refuted, as expected\n```\n"


def render_vocabulary():
    yield VOCABULARY
    for package, title in (("language.vocabulary", "General"), ("catalogue", "The papers' algorithms")):
        yield f"## {title}\n"
        for module in list_modules(f"exactcheck.{package}"):
            if functions := list(list_functions(module)):
                topic = getdoc(getmodule(functions[0].implementation)).partition("\n\n")[0]
                yield f"### {module.rpartition('.')[2].replace('_', ' ').capitalize()}\n\n{collapse_whitespace(topic)}\n"
                yield "| Function | Meaning |\n|---|---|"
                yield from (
                    f"| `{format_declaration(x)}` | {get_summary(x).replace('|', chr(92) + '|')} |"
                    for x in functions
                )
                yield ""


def format_declaration(function):
    optional = list(function.signature.parameters)[function.required_count :]
    if not optional:
        return function.declaration
    head, _, result = function.declaration.rpartition(") -> ")
    return f"{head.replace(f', {optional[0]}:', f'[, {optional[0]}:')}]) -> {result}"


def render_pages():
    makers = {
        "catalogue": render_catalogue,
        "false-statements": render_false_statements,
        "vocabulary": render_vocabulary,
    }
    return {DOCS / f"{name}.md": f"{NOTICE}\n" + "\n".join(make()) for name, make in makers.items()}


if __name__ == "__main__":
    for path, text in render_pages().items():
        path.write_text(text, encoding="utf-8")
